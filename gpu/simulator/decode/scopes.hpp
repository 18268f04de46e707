// The names inside one function: registers, variables and labels, in nested scopes.
#pragma once

#include "decode/instruction.hpp"

#include <unordered_map>

namespace tile_verify::ptx {

class Scopes {
 public:
  Scopes(Builder& builder, Lexer& lexer) : builder_(builder), lexer_(lexer) {}

  std::size_t depth() const { return scopes_.size(); }
  void open();
  void close();

  void parse_registers();  // After ".reg".
  void parse_variables(StateSpace space);
  void bind(std::string_view name, const Term& term);
  void define_label(std::string_view name);
  void aim(std::uint32_t op, std::string_view label);  // The label may come later.

  Term parse_term();
  Operand parse_operand();

 private:
  // As "%r<12>" declares them.
  struct Numbered {
    std::uint64_t count = 0;
    int bits = 0;
    int elements = 1;
  };

  struct Scope {
    std::unordered_map<std::string_view, Term> names;
    std::unordered_map<std::string_view, Numbered> numbered;
    std::unordered_map<std::string_view, std::uint32_t> labels;
    std::vector<std::pair<std::uint32_t, std::string_view>> branches;
    std::uint64_t local_mark = 0;
  };

  Term new_register(int bits, int elements);
  std::optional<Term> declared(std::string_view name);
  Term look_up(std::string_view name);
  std::vector<Term> parse_list();

  Builder& builder_;
  Lexer& lexer_;
  std::vector<Scope> scopes_;
};

}  // namespace tile_verify::ptx
