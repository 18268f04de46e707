#include "decode/instruction.hpp"

#include "decode/addresses.hpp"
#include "instructions/families.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify::ptx {

Instruction::Instruction(Builder& builder, const Lexer& lexer, std::string_view opcode, std::vector<Operand> operands,
                         bool in_entry)
    : builder_(builder),
      lexer_(lexer),
      opcode_(opcode),
      mnemonic_(opcode.substr(0, opcode.find('.'))),
      operands_(std::move(operands)),
      in_entry_(in_entry) {
  for (std::size_t dot = mnemonic_.size(); dot < opcode.size();) {
    const std::size_t next = std::min(opcode.find('.', dot + 1), opcode.size());
    modifiers_.push_back(opcode.substr(dot + 1, next - dot - 1));
    dot = next;
  }
  // A 128-bit register is a vector of its halves.
  if ((mnemonic_ == "mov" || mnemonic_ == "ld" || mnemonic_ == "st") && take("b128")) {
    modifiers_.insert(modifiers_.end(), {"v2", "b64"});
  }
}

bool Instruction::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::optional<std::uint8_t> Instruction::take_one_of(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view& modifier : modifiers) {
    if (take(modifier)) return &modifier - modifiers.begin();
  }
  return std::nullopt;
}

std::uint8_t Instruction::require_one_of(std::initializer_list<std::string_view> modifiers) {
  const auto which = take_one_of(modifiers);
  if (!which) unsupported();
  return *which;
}

void Instruction::ignore(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers) take(modifier);
}

Type Instruction::take_type() {
  for (const std::string_view modifier : modifiers_) {
    if (const auto type = type_named(modifier); type && take(modifier)) return *type;
  }
  unsupported();
}

Type Instruction::take_type(std::initializer_list<Type> allowed) {
  const Type type = take_type();
  require(std::ranges::find(allowed, type) != allowed.end());
  return type;
}

Type Instruction::last_type() const {
  for (std::size_t i = modifiers_.size(); i-- > 0;) {
    if (const auto type = type_named(modifiers_[i])) return *type;
  }
  unsupported();
}

std::optional<std::string_view> Instruction::take_matching(bool (*matches)(std::string_view)) {
  const auto found = std::ranges::find_if(modifiers_, matches);
  if (found == modifiers_.end()) return std::nullopt;
  const std::string_view modifier = *found;
  modifiers_.erase(found);
  return modifier;
}

StateSpace Instruction::take_space() {
  for (const std::string_view modifier : modifiers_) {
    if (const auto space = space_named(modifier); space && take(modifier)) return *space;
  }
  return StateSpace::Generic;
}

int Instruction::take_vector() {
  const auto which = take_one_of({"v2", "v4", "v8"});
  return which ? 2 << *which : 1;
}

void Instruction::finish() const {
  const auto seconds = std::ranges::count_if(operands_, [](const Operand& each) { return each.second.has_value(); });
  require(modifiers_.empty() && seconds == (second_result_taken_ ? 1 : 0));
  require(std::ranges::all_of(operands_, [](const Operand& each) { return each.coordinates.empty(); }));
}

void Instruction::expect_operands(std::size_t count) const {
  if (operands_.size() == count) return;
  // A modifier that is not known here may take operands of its own.
  require(modifiers_.empty());
  malformed(fmt::format("takes {} operands, not {}", count, operands_.size()));
}

const Operand& Instruction::at(std::size_t operand) const {
  if (operand >= operands_.size()) malformed("has too few operands");
  return operands_[operand];
}

const Operand& Instruction::list_at(std::size_t operand, std::size_t count) const {
  const Operand& list = at(operand);
  if (list.is_address || list.terms.size() != count) {
    malformed(fmt::format("takes {} value{} as operand {}", count, count == 1 ? "" : "s", operand + 1));
  }
  return list;
}

bool Instruction::is_predicate(std::size_t operand) const {
  const Term& term = list_at(operand, 1).terms[0];
  return term.kind == Term::Kind::Register && builder_.width_of(term.slot) == 1;
}

Slot Instruction::value_of(const Term& term, Type type) {
  require(term.selector.empty() && !term.has_minus && term.elements == 1);
  const auto displaced = [&](Slot value) {
    if (term.displacement == 0) return value;
    require(is_integer(type));
    return sum_of(*this, value, constant(term.displacement));
  };
  switch (term.kind) {
    case Term::Kind::Register: return term.negated ? logical_not(*this, term.slot) : displaced(term.slot);
    case Term::Kind::Literal: return constant(term.literal.as(type));
    case Term::Kind::Symbol: return builder_.address_of(term.symbol, term.displacement);
    case Term::Kind::Special: return displaced(special_register(*this, term.name));
    default: malformed("cannot read '_'");
  }
}

Slot Instruction::destination_of(const Term& term) {
  if (term.kind == Term::Kind::Sink) return temporary(64);
  if (term.kind != Term::Kind::Register || term.negated || term.has_minus || term.displacement != 0) {
    malformed("can only write to a register");
  }
  require(term.selector.empty() && term.elements == 1);
  return term.slot;
}

Slots Instruction::sources(std::size_t operand, Type type, std::size_t count) {
  Slots slots;
  for (const Term& term : list_at(operand, count).terms) slots.push_back(value_of(term, type));
  return slots;
}

Slots Instruction::sources_from(std::size_t first, Type type, std::size_t count) {
  expect_operands(first + count);
  Slots slots;
  for (std::size_t i = 0; i < count; ++i) slots.push_back(source(first + i, type));
  return slots;
}

Slots Instruction::results(std::size_t operand, std::size_t count) {
  Slots slots;
  for (const Term& term : list_at(operand, count).terms) slots.push_back(destination_of(term));
  return slots;
}

std::optional<Slot> Instruction::second_result() {
  second_result_taken_ = at(0).second.has_value();
  return second_result_taken_ ? std::optional(destination_of(*at(0).second)) : std::nullopt;
}

std::uint64_t Instruction::literal(std::size_t operand) const {
  const Term& term = list_at(operand, 1).terms[0];
  if (term.kind != Term::Kind::Literal) malformed(fmt::format("takes a number as operand {}", operand + 1));
  return term.literal.bits;
}

std::string_view Instruction::take_selector(std::size_t operand) {
  list_at(operand, 1);
  return std::exchange(operands_[operand].terms[0].selector, {});
}

bool Instruction::take_minus(std::size_t operand) {
  list_at(operand, 1);
  return std::exchange(operands_[operand].terms[0].has_minus, false);
}

Slots Instruction::take_coordinates(std::size_t operand) {
  Slots slots;
  for (const Term& term : at(operand).coordinates) slots.push_back(value_of(term, Type::S32));
  operands_[operand].coordinates.clear();
  return slots;
}

std::optional<Symbol> Instruction::symbol(std::size_t operand) const {
  const Term& term = at(operand).terms[0];
  return term.kind == Term::Kind::Symbol ? std::optional(term.symbol) : std::nullopt;
}

Address Instruction::address(std::size_t operand, StateSpace space) {
  if (!at(operand).is_address) malformed(fmt::format("takes an address as operand {}", operand + 1));
  Term base = at(operand).terms[0];
  const std::int64_t offset = std::exchange(base.displacement, 0);
  if (base.kind == Term::Kind::Symbol) {
    const bool is_call_parameter = space == StateSpace::Param && base.symbol.space == StateSpace::Local;
    if (space != StateSpace::Generic && space != base.symbol.space && !is_call_parameter) {
      malformed(fmt::format("names {}, which is in another state space", base.name));
    }
    return {builder_.address_of(base.symbol), offset, base.symbol.space};
  }
  const Slot slot = value_of(base, Type::U64);
  if (space == StateSpace::Param && !in_entry_) space = StateSpace::Local;
  return {slot, offset, space, builder_.width_of(slot) <= 32};
}

Slot Instruction::compute(Rule rule, Slot result, Slots sources, Mode mode) {
  sources.resize(3, kZero);
  Op& op = builder_.emit(OpKind::Compute, {&result, 1}, sources);
  op.rule = rule;
  if (rule.wide && has_wide_vectors()) op.rule.compute = rule.wide;
  op.mode = mode;
  return result;
}

Op& Instruction::execute(Handler run, const Slots& results, const Slots& sources, Mode mode) {
  require(std::max(results.size(), sources.size()) <= UINT8_MAX);
  Op& op = builder_.emit(OpKind::Execute, results, sources);
  op.execute = run;
  op.mode = mode;
  return op;
}

Op& Instruction::collective(Handler run, const Slots& results, Slots sources, Slot members, Mode mode) {
  sources.push_back(members);
  Op& op = execute(run, results, sources, mode);
  op.kind = OpKind::Collective;
  return op;
}

void Instruction::lower_to(std::string_view opcode, std::vector<Operand> operands) {
  Instruction part(builder_, lexer_, opcode, std::move(operands), in_entry_);
  family_of(part.mnemonic())(part);
  part.finish();
}

void Instruction::remark(Remark::Kind kind, std::uint32_t product_site) {
  std::vector<Remark>& remarks = builder_.program().remarks;
  execute(note_remark, {}, {}).immediate = std::ssize(remarks);
  remarks.push_back({kind, builder_.site(), product_site});
}

void Instruction::require(bool implemented) const {
  if (!implemented) unsupported();
}

void Instruction::unsupported() const {
  const Program& program = builder_.program();
  const std::string source = program.sites.back().own.line ? program.source_of(builder_.site()) : "";
  lexer_.unsupported(fmt::format("the instruction {}", opcode_), source);
}

void Instruction::malformed(std::string_view cause) const { lexer_.malformed(fmt::format("{} {}", opcode_, cause)); }

}  // namespace tile_verify::ptx
