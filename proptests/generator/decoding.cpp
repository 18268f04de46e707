// Draws the decoding: high bits, codebooks, and side tensors that hold one value for each line.
#include <tile_verify/refusal.hpp>

#include "codes.hpp"
#include "generator/tensors.hpp"
#include "model/tensor.hpp"

namespace tile_verify::generator {
namespace {

class DecodingDrawer {
 public:
  explicit DecodingDrawer(Draft& draft) : draft_(draft), choose_(draft.choose) { deep_ = choose_.chance(3); }

  void draw_keys(Encoded& encoded, std::size_t depth) {
    const Type type = encoded.codes.type;
    const bool top = depth == 0;
    if (is_unsigned(type) && bits_of(type) <= 16 && (!top || draft_.c.read.width == 1) &&
        choose_.chance(top ? 45 : 20)) {
      encoded.high = draw_tensor("high", choose_.one_of({Type::U1, Type::U2, Type::U4, Type::U8, Type::U16}), top);
    }
    const int bits = bits_of(type) + (encoded.high ? bits_of(encoded.high->type) : 0);
    if (is_unsigned(type) && bits <= 8 && choose_.chance(25)) encoded.codebook = draw_codebook(bits);

    const int rarity = top || deep_ ? 1 : 5;
    if (choose_.chance((is_integer(type) ? 40 : 8) / rarity)) encoded.zero = draw_zero(type, depth);
    if (choose_.chance(70 / rarity)) {
      for (Index left = choose_.one_of<Index>({1, 1, 1, 2, 2, 3}); left > 0; --left)
        encoded.scales.push_back(draw_side("scales", depth));
    }
    if (choose_.chance(10 / rarity)) encoded.divisor = draw_side("divisors", depth);
    if (choose_.chance(22 / rarity)) encoded.bias = draw_side("biases", depth);
  }

 private:
  // The values that share one entry along an axis.
  Index draw_group(AxisId axis, bool fine) {
    const Index unit = axis == draft_.c.space.last() ? draft_.c.read.width : 1;
    if (fine) return unit;
    return unit * (axis == draft_.c.space.last() && unit == 1 ? choose_.one_of<Index>({1, 2, 3, 4, 8, 16})
                                                              : choose_.one_of<Index>({1, 1, 1, 2, 3, 4}));
  }

  Tensor draw_tensor(std::string_view role, Type type, bool fine) {
    // Keeps a tensor over a huge pool within the limit for a buffer, even padded.
    constexpr Index kMostEntries = Index{1} << 30;
    Tensor tensor{.type = type};
    Index entries = 1;
    for (AxisId axis : draft_.c.space.ids()) {
      const auto bound = model::bound_of(draft_.c.operand.values.codes.dims, axis);
      if (!bound || !choose_.chance(fine ? 90 : 60)) continue;
      const Index group = draw_group(axis, fine);
      const Index groups = ceil_div(*bound, group);
      if (saturating_mul(entries, groups) > kMostEntries) continue;
      entries *= std::max<Index>(groups, 1);
      if (tensor.dims.size() < 2 && groups > 2 && choose_.chance(12)) {
        tensor.dims.insert(tensor.dims.end(), {{axis, ceil_div(groups, 2), 1}, {axis, 2, 1}});
      } else {
        tensor.dims.push_back({axis, groups, 1});
      }
      if (group > 1) tensor.dims.push_back({axis, group, 0});
    }
    if (tensor.dims.size() > limits::kDims) tensor.dims.clear();
    draw_strides(choose_, tensor.dims, draw_style(choose_));
    fill_tensor(draft_, tensor, role, Content::Side);
    return tensor;
  }

  BufferId draw_codebook(int bits) {
    const Index entries = Index{1} << bits;
    return add_codes(draft_.c, "codebook", Type::F32, entries, [&](Index) { return draw_number(choose_).bits; });
  }

  bool has_room(std::size_t depth) const { return depth < limits::kSideDepth && tensors_ < kMostTensors; }

  Side draw_side_tensor(std::string_view role, Type type, std::size_t depth) {
    ++tensors_;
    Encoded side{.codes = draw_tensor(role, type, false)};
    if (sides_ + kMostSidesOfOne <= limits::kSideNumbers - kMostSidesOfOne) {
      sides_ += kMostSidesOfOne;
      draw_keys(side, depth + 1);
    }
    return side;
  }

  Side draw_side(std::string_view role, std::size_t depth) {
    using enum Type;
    if (!has_room(depth) || choose_.chance(deep_ ? 15 : 35)) return draw_number(choose_);
    const Type type = choose_.chance(80) ? choose_.one_of({F32, F32, F16, BF16, E4M3, E8M0, E8M0})
                                         : choose_.one_of({U8, I8, U4, I4, U2, E5M2, E2M1, U16, I16, U32, I32, U1, I2});
    return draw_side_tensor(role, type, depth);
  }

  // A zero point of the codes' own type lands among them.
  Side draw_zero(Type type, std::size_t depth) {
    if (!is_integer(type) || choose_.chance(25)) return draw_side("zeros", depth);
    if (has_room(depth) && choose_.chance(60)) return draw_side_tensor("zeros", type, depth);
    return F32::of(static_cast<float>(Index{1} << (bits_of(type) - 1)));
  }

  static constexpr std::size_t kMostTensors = 10;
  static constexpr std::size_t kMostSidesOfOne = 6;  // A zero, three scales, a divisor and a bias.

  Draft& draft_;
  Choices& choose_;
  bool deep_ = false;  // Side tensors have as many keys as the operand.
  std::size_t tensors_ = 0;
  std::size_t sides_ = 0;
};

}  // namespace

void draw_decoding(Draft& draft) {
  if (draft.choose.chance(85)) DecodingDrawer(draft).draw_keys(draft.c.operand.values, 0);
}

}  // namespace tile_verify::generator
