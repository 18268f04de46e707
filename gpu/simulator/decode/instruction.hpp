// One statement, as the decoder of its family sees it: modifiers to take, operands to use, operations to emit.
#pragma once

#include "decode/builder.hpp"

#include <initializer_list>

namespace tile_verify::ptx {

struct Term {
  enum class Kind : std::uint8_t { Register, Literal, Symbol, Special, Sink };
  Kind kind = Kind::Sink;
  Slot slot{};
  Literal literal;
  Symbol symbol;
  std::string_view name;
  bool negated = false;
  std::int64_t displacement = 0;
  int elements = 1;           // Of a vector register, in consecutive slots.
  std::string_view selector;  // Such as "b0" in "a.b0".
  bool has_minus = false;
};

inline Term register_term(Slot slot) { return {.kind = Term::Kind::Register, .slot = slot}; }

struct Operand {
  std::vector<Term> terms;     // Several between braces.
  std::optional<Term> second;  // After a bar, as in "d|p".
  bool is_address = false;
  std::vector<Term> coordinates;  // As in "[map, {x, y}]".
};

struct Address {
  Slot base{};
  std::int64_t offset = 0;
  StateSpace space = StateSpace::Generic;
  bool narrow = false;
};

using Slots = std::vector<Slot>;

class Instruction {
 public:
  Instruction(Builder& builder, const Lexer& lexer, std::string_view opcode, std::vector<Operand> operands,
              bool in_entry);

  std::string_view mnemonic() const { return mnemonic_; }
  Builder& builder() { return builder_; }

  // Every modifier must be taken, or the instruction is unsupported.
  bool take(std::string_view modifier);
  std::optional<std::uint8_t> take_one_of(std::initializer_list<std::string_view> modifiers);
  std::uint8_t require_one_of(std::initializer_list<std::string_view> modifiers);
  void ignore(std::initializer_list<std::string_view> modifiers);
  Type take_type();
  Type take_type(std::initializer_list<Type> allowed);
  Type last_type() const;
  std::optional<std::string_view> take_matching(bool (*matches)(std::string_view));  // The first such modifier.
  StateSpace take_space();
  int take_vector();  // 1 without ".v2" and the like.
  void finish() const;

  std::size_t operand_count() const { return operands_.size(); }
  void expect_operands(std::size_t count) const;
  std::size_t terms_in(std::size_t operand) const { return at(operand).terms.size(); }
  bool is_address(std::size_t operand) const { return at(operand).is_address; }
  bool is_predicate(std::size_t operand) const;
  Slot source(std::size_t operand, Type type) { return sources(operand, type, 1)[0]; }
  Slots sources(std::size_t operand, Type type, std::size_t count);
  Slots sources_from(std::size_t first, Type type, std::size_t count);  // The last `count` operands.
  Slot result(std::size_t operand = 0) { return results(operand, 1)[0]; }
  Slots results(std::size_t operand, std::size_t count);
  std::optional<Slot> second_result();
  std::uint64_t literal(std::size_t operand) const;
  std::string_view take_selector(std::size_t operand);  // Empty if it has none.
  bool take_minus(std::size_t operand);
  Slots take_coordinates(std::size_t operand);
  std::optional<Symbol> symbol(std::size_t operand) const;
  Address address(std::size_t operand, StateSpace space);

  Slot constant(std::uint64_t value) { return builder_.constant(value); }
  Slot temporary(int bits) { return builder_.new_register(bits); }
  Slot compute(Rule rule, Slot result, Slots sources, Mode mode = {});
  Op& execute(Handler run, const Slots& results, const Slots& sources, Mode mode = {});
  Op& collective(Handler run, const Slots& results, Slots sources, Slot members, Mode mode = {});
  void lower_to(std::string_view opcode, std::vector<Operand> operands);  // Emits another instruction's operations.
  void remark(Remark::Kind kind, std::uint32_t product_site = 0);

  void require(bool implemented) const;
  [[noreturn]] void unsupported() const;
  [[noreturn]] void malformed(std::string_view cause) const;

 private:
  const Operand& at(std::size_t operand) const;
  const Operand& list_at(std::size_t operand, std::size_t count) const;
  Slot value_of(const Term& term, Type type);
  Slot destination_of(const Term& term);

  Builder& builder_;
  const Lexer& lexer_;
  std::string_view opcode_;
  std::string_view mnemonic_;
  std::vector<std::string_view> modifiers_;
  std::vector<Operand> operands_;
  bool in_entry_;
  bool second_result_taken_ = false;
};

}  // namespace tile_verify::ptx
