// Turns a tensor's dims into the digits that a kernel evaluates.
#pragma once

#include <tile_verify/device/detail/integers.hpp>
#include <tile_verify/device/plan.hpp>

#include <numeric>

namespace tile_verify::device::detail {

// In a constant plan, a broken rule is a compile error that points at its sentence.
constexpr void expect(bool holds, const char* rule) {
  if (!holds) throw std::invalid_argument(rule);
}

constexpr bool is_empty(const Tensor& tensor) {
  for (const Dim& dim : tensor.dims)
    if (dim.extent.is(0)) return true;
  return false;
}

constexpr unsigned axes_named(const Tensor& tensor) {
  unsigned axes = 0;
  for (const Dim& dim : tensor.dims) axes |= 1U << dim.axis;
  return axes;
}

constexpr Size bound_along(const Tensor& tensor, int axis) {
  for (const Dim& dim : tensor.dims)
    if (dim.axis == axis && dim.extent.is(0)) return 0;
  Size bound = 1;
  for (const Dim& dim : tensor.dims)
    if (dim.axis == axis) bound = bound * dim.extent;
  return bound;
}

// A dim of one value may have any stride at all.
constexpr Size stride_that_counts(const Dim& dim) { return dim.extent.is(1) ? Size(0) : dim.stride; }

constexpr bool indices_fit_32_bits(const Tensor& tensor) {
  if (is_empty(tensor)) return true;
  Index largest = tensor.offset;
  for (const Dim& dim : tensor.dims) {
    const Size stride = stride_that_counts(dim);
    if (stride.is(0)) continue;
    if (!dim.extent.is_constant() || !stride.is_constant()) return false;
    largest += (dim.extent.factor - 1) * greater(stride.factor, 0);
  }
  return largest < Index{1} << 32;
}

constexpr Digit digit_of(const Tensor& tensor, int place) {
  const Dim& dim = tensor.dims[place];
  Digit digit{
      .stride = dim.stride.factor, .stride_sizes = dim.stride.sizes, .axis = static_cast<std::uint8_t>(dim.axis)};
  for (int i = 0; i < tensor.dims.size(); ++i) {
    const Dim& other = tensor.dims[i];
    if (other.axis != dim.axis || i == place) continue;
    expect((i < place ? dim : other).extent.is_constant(),
           "only the coarsest dim of an axis may have a run-time extent");
    if (i > place) digit.below *= other.extent.factor;
    if (i < place && !other.extent.is(1)) digit.radix = dim.extent.factor;
  }
  return digit;
}

constexpr std::uint8_t add_digits(Plan& plan, const Tensor& tensor, unsigned axes) {
  if (is_empty(tensor)) return 0;
  const int first = plan.digits.size();
  for (int i = 0; i < tensor.dims.size(); ++i) {
    const Dim& dim = tensor.dims[i];
    if (has_axis(axes, dim.axis) && !stride_that_counts(dim).is(0)) plan.digits.push(digit_of(tensor, i));
  }
  return static_cast<std::uint8_t>(plan.digits.size() - first);
}

constexpr void note_buffer(Plan& plan, int buffer) {
  expect(buffer >= 0 && buffer < kMaxBuffers, "a tensor needs a buffer");
  if (buffer >= plan.buffers) plan.buffers = buffer + 1;
}

// The dims of `without_axes` get no digits: paging works out their terms.
constexpr std::int16_t add_layout(Plan& plan, const Tensor& tensor, unsigned without_axes = 0) {
  for (const Dim& dim : tensor.dims) expect(dim.axis >= 0 && dim.axis < plan.rank, "a dim's axis is not in the space");
  note_buffer(plan, tensor.buffer);
  const unsigned last = 1U << plan.last_axis();
  Layout layout{.offset = tensor.offset,
                .first_digit = static_cast<std::uint16_t>(plan.digits.size()),
                .buffer = static_cast<std::uint8_t>(tensor.buffer),
                .axes = static_cast<std::uint8_t>(axes_named(tensor)),
                .element = tensor.element};
  layout.row_digits = add_digits(plan, tensor, ~last & ~without_axes);
  layout.last_digits = add_digits(plan, tensor, last & ~without_axes);
  plan.most_digits = static_cast<int>(greater(plan.most_digits, greater(layout.row_digits, layout.last_digits)));
  plan.fits_32_bits = plan.fits_32_bits && indices_fit_32_bits(tensor);
  return static_cast<std::int16_t>(plan.layouts.push(layout));
}

constexpr void add_gather(Plan& plan, const Encoded& encoded, Coding& coding) {
  const Lookup& lookup = encoded.lookup;
  expect(encoded.fields >= 1 && encoded.fields * encoded.codes.element.bits <= 32, "a code has 1 to 32 bits");
  coding.fields = static_cast<std::uint8_t>(encoded.fields);
  if (lookup.table.buffer != kNone) {
    coding.table = add_layout(plan, lookup.table);
    coding.axes |= static_cast<std::uint8_t>(axes_named(lookup.table));
    plan.digits.push({.below = lookup.scattered ? 1 : 0, .radix = lookup.extent, .stride = lookup.stride});
  }
  Tensor farthest = encoded.codes;
  farthest.offset += greater((lookup.extent - 1) * lookup.stride, 0) + encoded.fields - 1;
  plan.fits_32_bits = plan.fits_32_bits && indices_fit_32_bits(farthest);
}

constexpr Coding add_coding(Plan& plan, const Encoded& encoded, unsigned without_axes = 0) {
  Coding coding{.codes = add_layout(plan, encoded.codes, without_axes),
                .codebook = static_cast<std::int16_t>(encoded.codebook),
                .axes = static_cast<std::uint8_t>(axes_named(encoded.codes) | axes_named(encoded.high))};
  if (encoded.high.buffer != kNone) coding.high = add_layout(plan, encoded.high);
  if (encoded.codebook != kNone) note_buffer(plan, encoded.codebook);
  add_gather(plan, encoded, coding);
  return coding;
}

// Along the last axis, the layout's index changes only at multiples of this; 0 if at none.
constexpr Index period_of(const Plan& plan, int id) {
  if (id == kNone || plan.layouts[id].last_digits == 0) return 0;
  const Layout& layout = plan.layouts[id];
  return plan.digits[layout.first_digit + layout.row_digits + layout.last_digits - 1].below;
}

// Every line must be one aligned load, under one set of factors.
constexpr void check_width(const Plan& plan, const Encoded& operand) {
  const int width = plan.read.width;
  expect(width >= 1 && width <= kMaxWidth && (width & (width - 1)) == 0, "a width is 1, 2, 4, 8, 16 or 32");
  if (width == 1 || is_empty(operand.codes)) return;
  expect(plan.sides.period % width == 0, "a side tensor varies inside a line");
  expect(operand.high.buffer == kNone, "an operand with a `high` has no lines");
  expect(!plan.operand.is_gathered(), "an operand with fields or a lookup has no lines");
  expect(operand.codes.offset % width == 0, "the offset is not a multiple of the width");
  Index side_by_side = 1;
  for (int i = operand.codes.dims.size() - 1; i >= 0; --i) {
    const Dim& dim = operand.codes.dims[i];
    if (dim.extent.is(1)) continue;
    if (dim.axis == plan.last_axis() && side_by_side < width) {
      expect(dim.stride.is(side_by_side), "the values of a line do not lie side by side");
      side_by_side *= dim.extent.factor;
    } else {
      expect(dim.stride.factor % width == 0, "a stride is not a multiple of the width");
    }
  }
  expect(side_by_side % width == 0, "the values that lie side by side are not a multiple of the width");
}

constexpr Tensor row_major(const Plan& plan) {
  Tensor tensor{.buffer = 0};
  Size stride = 1;
  for (int axis = plan.last_axis(); axis >= 0; --axis) {
    tensor.dims.push({axis, plan.edges[0][axis], stride});
    if (axis > 0) stride = stride * plan.edges[0][axis];
  }
  return tensor;
}

}  // namespace tile_verify::device::detail
