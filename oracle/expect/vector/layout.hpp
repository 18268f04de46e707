// A tensor's dims, sorted by axis and reduced to the digits that matter.
#pragma once

#include <tile_verify/case.hpp>
#include <tile_verify/refusal.hpp>

#include <bitset>
#include <span>

namespace tile_verify::vectorised {

using Axes = std::bitset<kMaxAxes>;

constexpr std::size_t place_of(AxisId axis) { return static_cast<std::size_t>(axis); }
constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index multiple) { return divide_up(a, multiple) * multiple; }

struct Digit {
  Index extent = 1;
  Index stride = 0;
};

// Finest first. No digit has extent 1, and none merely continues the one before it.
class Digits {
 public:
  void append(Digit digit);
  std::span<const Digit> all() const { return std::span(digits_).first(size_); }

 private:
  std::array<Digit, limits::kDims> digits_;
  std::size_t size_ = 0;
};

class DigitLayout {
 public:
  DigitLayout(std::span<const Dim> dims, Index offset);
  explicit DigitLayout(const Tensor& tensor) : DigitLayout(tensor.dims, tensor.offset) {}

  Axes named() const { return named_; }
  Index offset() const { return offset_; }

  std::span<const Digit> along(AxisId axis) const {
    return {digits_.data() + starts_[place_of(axis)], digits_.data() + starts_[place_of(axis) + 1]};
  }

  // `a` lies inside the bound, so the coarsest digit needs no division.
  Index offset_along(AxisId axis, Index a) const {
    Index sum = 0;
    for (const Digit& digit : along(axis)) {
      if (a < digit.extent) return sum + a * digit.stride;
      sum += a % digit.extent * digit.stride;
      a /= digit.extent;
    }
    return sum;
  }

  Index index_at(const Coords& a) const {
    Index index = offset_;
    for (unsigned rest = varying_; rest != 0; rest &= rest - 1) {
      const auto axis = static_cast<AxisId>(std::countr_zero(rest));
      index += offset_along(axis, a[axis]);
    }
    return index;
  }

 private:
  std::array<Digit, limits::kDims> digits_;
  std::array<std::uint8_t, kMaxAxes + 1> starts_{};
  Index offset_;
  Axes named_;
  unsigned varying_ = 0;  // A bit for each axis that has a digit.
};

// Those of the operand, its side tensors and every `high`. The operand's is the first.
class ValueLayouts {
 public:
  explicit ValueLayouts(const Case& c);

  std::span<const DigitLayout> all() const { return layouts_; }
  const DigitLayout& of(const Tensor& tensor) const;

 private:
  std::vector<const Tensor*> tensors_;
  std::vector<DigitLayout> layouts_;
};

// The product of the extents along an axis; none where the dims do not name it.
std::optional<Index> extent_along(std::span<const Dim> dims, AxisId axis);

// That of the output's elements, whether or not the case states one.
DigitLayout output_layout(const Case& c);

}  // namespace tile_verify::vectorised
