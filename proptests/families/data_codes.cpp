#include "data_codes.hpp"

#include "model/floats.hpp"

#include <array>
#include <cmath>

namespace tile_verify::family {
namespace {

struct FloatShape {
  int exponent_bits;
  int fraction_bits;
};

std::optional<FloatShape> float_shape(Type type) {
  switch (type) {
    case Type::E4M3FNUZ:
    case Type::E4M3: return FloatShape{4, 3};
    case Type::E5M2FNUZ:
    case Type::E5M2: return FloatShape{5, 2};
    case Type::E8M0: return FloatShape{8, 0};
    case Type::F16: return FloatShape{5, 10};
    case Type::BF16: return FloatShape{8, 7};
    case Type::F32: return FloatShape{8, 23};
    default: return std::nullopt;
  }
}

std::uint32_t low_bits(std::uint32_t code, int bits) { return bits >= 32 ? code : code & ((1U << bits) - 1); }

// Keeps the noise's sign and fraction.
std::uint32_t ordinary_float(FloatShape shape, std::uint32_t noise, std::uint32_t choice) {
  const std::uint32_t bias = (1U << (shape.exponent_bits - 1)) - 1;
  const std::uint32_t exponent_mask = low_bits(~0U, shape.exponent_bits) << shape.fraction_bits;
  return (noise & ~exponent_mask) | (bias - 6 + choice % 9) << shape.fraction_bits;
}

std::uint32_t special_float(FloatShape shape, std::uint32_t noise, std::uint32_t choice) {
  const std::uint32_t magnitude = low_bits(~0U, shape.exponent_bits + shape.fraction_bits);
  const std::uint32_t least_normal = 1U << shape.fraction_bits;
  const std::uint32_t top_exponent = magnitude - (least_normal - 1);
  const std::array<std::uint32_t, 11> codes{0,
                                            1,
                                            least_normal - 1,
                                            noise % least_normal,
                                            least_normal,
                                            top_exponent - 1,
                                            top_exponent,
                                            magnitude - 1,
                                            magnitude,
                                            noise & magnitude,
                                            noise & magnitude};
  return (noise & ~magnitude) | codes[choice % codes.size()];
}

}  // namespace

std::uint32_t data_code(Type type, const CodeMix& mix, std::uint64_t bits) {
  const int width = bits_of(type);
  const std::uint32_t noise = low_bits(static_cast<std::uint32_t>(bits), width);
  const auto choice = static_cast<std::uint32_t>(bits >> 32 & 0xFFFF);
  const bool special = mix.values != Values::Ordinary && (bits >> 48) % 100 < mix.special_percent;
  const std::optional<FloatShape> shape = float_shape(type);
  if (!shape) {
    const std::uint32_t sign = 1U << (width - 1);
    return special ? low_bits(std::array{0U, ~0U, sign, sign - 1}[choice % 4], width) : noise;
  }
  // An fp8 type has few enough codes to try them all.
  const bool any_code = mix.values != Values::Ordinary && width == 8 && type != Type::E8M0;
  if (!special && !any_code) return ordinary_float(*shape, noise, choice);
  const std::uint32_t code = special ? special_float(*shape, noise, choice) : noise;
  const bool allowed = mix.values == Values::Any || std::isfinite(model::value_of_code(type, code));
  return allowed ? code : ordinary_float(*shape, noise, choice);
}

}  // namespace tile_verify::family
