#include "vector/layout.hpp"

#include <algorithm>

#include "model/parts.hpp"

namespace tile_verify::vectorised {
namespace {

bool continues(const Digit& finer, const Digit& coarser) { return coarser.stride == finer.extent * finer.stride; }

}  // namespace

void Digits::append(Digit digit) {
  if (digit.extent == 1) return;
  if (size_ > 0 && continues(digits_[size_ - 1], digit)) {
    digits_[size_ - 1].extent *= digit.extent;
  } else {
    digits_[size_++] = digit;
  }
}

DigitLayout::DigitLayout(std::span<const Dim> dims, Index offset) : offset_(offset) {
  for (const Dim& dim : dims) named_.set(place_of(dim.axis));
  // An empty tensor is never read, and no rule bounds its offset and strides.
  if (std::ranges::count(dims, 0, &Dim::extent) > 0) {
    offset_ = 0;
    return;
  }
  std::uint8_t size = 0;
  for (std::size_t place = 0; place < kMaxAxes; ++place) {
    for (auto dim = dims.rbegin(); named_[place] && dim != dims.rend(); ++dim) {
      if (place_of(dim->axis) != place || dim->extent == 1) continue;
      const Digit digit{dim->extent, dim->stride};
      if (size > starts_[place] && continues(digits_[size - 1], digit)) {
        digits_[size - 1].extent *= digit.extent;
      } else {
        digits_[size++] = digit;
      }
      varying_ |= 1U << place;
    }
    starts_[place + 1] = size;
  }
}

ValueLayouts::ValueLayouts(const Case& c) {
  tensors_.reserve(limits::kSideTensors);
  model::for_each_value_tensor(c, [&](const Tensor& tensor, const model::Path&) { tensors_.push_back(&tensor); });
  layouts_.reserve(tensors_.size());
  for (const Tensor* tensor : tensors_) layouts_.emplace_back(*tensor);
}

const DigitLayout& ValueLayouts::of(const Tensor& tensor) const {
  return layouts_[static_cast<std::size_t>(std::ranges::find(tensors_, &tensor) - tensors_.begin())];
}

std::optional<Index> extent_along(std::span<const Dim> dims, AxisId axis) {
  std::optional<Index> extent;
  for (const Dim& dim : dims) {
    // Unsigned, since huge extents may come before an extent of 0.
    if (dim.axis == axis) extent = static_cast<Index>(static_cast<std::uint64_t>(extent.value_or(1)) * dim.extent);
  }
  return extent;
}

DigitLayout output_layout(const Case& c) {
  if (c.output.layout) return {c.output.layout->dims, c.output.layout->offset};
  std::array<Dim, kMaxAxes> dims;
  Index stride = 1;
  for (AxisId axis : c.space.ids() | std::views::reverse) {
    dims[place_of(axis)] = {axis, c.space[axis].extent, stride};
    stride *= c.space[axis].extent;
  }
  return {std::span(dims).first(c.space.rank()), 0};
}

}  // namespace tile_verify::vectorised
