#include <tile_verify/refusal.hpp>

#include <algorithm>

#include "generator/draft.hpp"

namespace tile_verify {
namespace {

bool can_meet(const Constraints& constraints, Type type) {
  // A seed must draw what it always has, so later types come only by name.
  const bool listed = constraints.types.empty() ? !is_fnuz(type) : std::ranges::count(constraints.types, type) > 0;
  return listed && type != Type::I64 && (constraints.output != OutputType::Code || bits_of(type) >= 8);
}

Type draw_type(Choices& choose, const Constraints& constraints) {
  std::vector<Type> types;
  for (Type type : all_types()) {
    // The formats that models ship in count twice.
    const bool common = bits_of(type) == 4 || type == Type::E4M3 || type == Type::F32;
    if (can_meet(constraints, type)) types.insert(types.end(), common ? 2 : 1, type);
  }
  if (types.empty()) throw BadInput("constraints: none of the types can be an operand with this output");
  return choose.element_of(types);
}

void check_constraints(const Constraints& constraints) {
  if (constraints.max_cells < 1) throw BadInput("constraints: max_cells must be at least 1");
  const std::size_t least_rank = constraints.paged == true ? 2 : 1;
  if (constraints.rank && (*constraints.rank < least_rank || *constraints.rank > kMaxAxes)) {
    throw BadInput("constraints: the rank must be from 1 to 8, and at least 2 with paging");
  }
}

OutputType draw_output_type(Choices& choose, Type operand) {
  if (bits_of(operand) >= 8 && choose.chance(10)) return OutputType::Code;
  return choose.one_of({OutputType::F32, OutputType::F16, OutputType::BF16, OutputType::F32});
}

}  // namespace

Case generate_case(Choices& choices, const Constraints& constraints) {
  check_constraints(constraints);
  generator::Draft draft{choices, constraints};
  Case& c = draft.c;
  c.operand.values.codes.type = draw_type(choices, constraints);
  c.output.type = constraints.output ? *constraints.output : draw_output_type(choices, c.operand.values.codes.type);
  c.output.masked = choices.one_of({Masked::Zero, Masked::Zero, Masked::Untouched, Masked::CodeZero});
  c.read.width = choices.one_of<Index>({1, 2, 4, 8, 16, 32, 1, 1, 4, 8});
  c.read.delivery = choices.chance(15) ? Delivery::Async : Delivery::Sync;
  c.read.prefetch = choices.chance(40);
  draft.unmasked = choices.chance(20);
  if (draft.unmasked && choices.chance(70)) c.read.guard = Guard::Proved;

  generator::draw_space(draft);
  generator::draw_levels(draft);
  generator::draw_operand(draft);
  if (c.output.type != OutputType::Code) generator::draw_decoding(draft);
  generator::draw_window(draft);
  generator::draw_output(draft);
  if (choices.chance(20)) generator::poison_unused_memory(draft);
  return std::move(draft.c);
}

bool meets(const Case& c, const Constraints& constraints) {
  return c.space.cells() <= constraints.max_cells && constraints.rank.value_or(c.space.rank()) == c.space.rank() &&
         constraints.paged != !c.operand.paging && can_meet(constraints, c.operand.values.codes.type) &&
         constraints.output.value_or(c.output.type) == c.output.type;
}

Case generate_case(std::uint64_t seed, Index index, const Constraints& constraints) {
  Choices choices(seed, index);
  return generate_case(choices, constraints);
}

}  // namespace tile_verify
