// Runs a plan's side program, and applies its results to a code.
#pragma once

#include <tile_verify/device/detail/floats.hpp>

namespace tile_verify::device::detail {

// Each means something only where the plan has that step.
struct Factors {
  float zero;
  float scale;
  float divisor;
  float bias;
};

template <class Source>
TILE_VERIFY_HD float value_of_code(const Source& source, const Coding& coding, std::uint32_t code) {
  if (coding.codebook != kNone) return as_float(load_bits(source, coding.codebook, code, 32));
  return value_of(source.plan().layouts[coding.codes].element, code);
}

// The fields of a code whose dims alone would put it at `index`.
template <class Source>
TILE_VERIFY_HD std::uint32_t gather_fields(const Source& source, const Coding& coding, typename Source::Offset index,
                                           const Coords<Source>& a) {
  using Offset = typename Source::Offset;
  const Plan& plan = source.plan();
  const Layout& low = plan.layouts[coding.codes];
  const bool has_table = coding.table != kNone;
  const Layout& table = plan.layouts[has_table ? coding.table : coding.codes];
  const std::uint64_t first_entry = has_table ? index_at(source, table, a) : 0;
  std::uint32_t code = 0;
  for (int field = 0; field < coding.fields; ++field) {
    auto moved = static_cast<Offset>(field);
    if (has_table) {
      const Digit& dim = plan.digits[table.first_digit + table.row_digits + table.last_digits];
      const Index entry = load_integer(source, table, first_entry + field * dim.below);
      const Index digit =
          static_cast<std::uint64_t>(entry) < static_cast<std::uint64_t>(dim.radix) ? entry : dim.radix - 1;
      moved = static_cast<Offset>(digit) * static_cast<Offset>(dim.stride) + (dim.below == 0 ? moved : 0);
    }
    code |= load_code(source, low, static_cast<Offset>(index + moved)) << field * low.element.bits;
  }
  return code;
}

template <class Source>
TILE_VERIFY_HD std::uint32_t whole_code(const Source& source, const Coding& coding, typename Source::Offset index,
                                        const Coords<Source>& a) {
  const Layout& low = source.plan().layouts[coding.codes];
  const std::uint32_t code =
      coding.is_gathered() ? gather_fields(source, coding, index, a) : load_code(source, low, index);
  if (coding.high == kNone) return code;
  const Layout& high = source.plan().layouts[coding.high];
  return code | load_code(source, high, index_at(source, high, a)) << coding.fields * low.element.bits;
}

template <class Source>
TILE_VERIFY_HD std::uint32_t side_code(const Source& source, const Coding& coding, const Coords<Source>& a) {
  return whole_code(source, coding, index_at(source, source.plan().layouts[coding.codes], a), a);
}

TILE_VERIFY_HD float operate(SideOperation operation, float left, float right) {
  if (operation == SideOperation::Multiply) return multiply(left, right);
  if (operation == SideOperation::Subtract) return subtract(left, right);
  if (operation == SideOperation::Divide) return divide(left, right);
  return add(left, right);
}

// A side tensor that names one of `masked_axes` is not read: its code is 0.
template <class Source>
TILE_VERIFY_HD Factors factors_at(const Source& source, const Coords<Source>& a, unsigned masked_axes) {
  const SideProgram& program = source.plan().sides;
  Array<float, Source::kSideSteps> values;
  each<Source, Source::kSideSteps>(program.steps.size(), [&](int i) {
    const SideStep& step = program.steps[i];
    if (step.operation == SideOperation::Constant) {
      values[i] = step.constant;
    } else if (step.operation == SideOperation::Load) {
      const std::uint32_t code = (step.coding.axes & masked_axes) != 0 ? 0 : side_code(source, step.coding, a);
      values[i] = value_of_code(source, step.coding, code);
    } else {
      values[i] = operate(step.operation, values[step.left], values[step.right]);
    }
  });
  const auto result = [&](int step) { return step == kNone ? 0.0F : values[step]; };
  return {result(program.zero), result(program.scale), result(program.divisor), result(program.bias)};
}

template <class Source>
TILE_VERIFY_HD float apply(const Source& source, const Factors& factors, float value) {
  const SideProgram& sides = source.plan().sides;
  if (sides.zero != kNone) value = subtract(value, factors.zero);
  if (sides.scale != kNone) value = multiply(value, factors.scale);
  if (sides.divisor != kNone) value = divide(value, factors.divisor);
  if (sides.bias != kNone) value = add(value, factors.bias);
  return value;
}

// The bits of the cell's f32, or its code where the plan's output takes codes.
template <class Source>
TILE_VERIFY_HD std::uint32_t decode(const Source& source, const Factors& factors, std::uint32_t code) {
  if (source.plan().output.type == OutputType::Code) return code;
  return as_bits(apply(source, factors, value_of_code(source, source.plan().operand, code)));
}

// The same for a cell of a line.
template <class Source>
TILE_VERIFY_HD std::uint32_t decode(const Source& source, const Factors& factors, const LineWords<Source>& words,
                                    int cell) {
  const Plan& plan = source.plan();
  if (plan.layouts[plan.operand.codes].element.format == Format::E4M3 && plan.output.type != OutputType::Code)
    return as_bits(apply(source, factors, from_e4m3(words[cell / 4], cell % 4)));
  return decode(source, factors, unpack<Source>(words, cell, plan.operand_bits()));
}

}  // namespace tile_verify::device::detail
