#include "model/floats.hpp"

#include <cmath>
#include <limits>

#include "model/tensor.hpp"

namespace tile_verify::model {
namespace {

constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

// A sign bit, then the exponent's bits, then the mantissa's.
struct FloatFormat {
  int exponent_bits;
  int mantissa_bits;

  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr std::uint32_t sign() const { return 1U << (exponent_bits + mantissa_bits); }
  constexpr std::uint32_t infinity() const { return ((1U << exponent_bits) - 1) << mantissa_bits; }
};

constexpr FloatFormat kE2m1{2, 1}, kE4m3{4, 3}, kE5m2{5, 2}, kF16{5, 10}, kBf16{8, 7}, kF32{8, 23};

// Every code is taken as a finite number.
float finite_value(FloatFormat format, std::uint32_t code) {
  const std::uint32_t one = 1U << format.mantissa_bits;
  const std::uint32_t exponent = code % format.sign() / one;
  const std::uint32_t significand = code % one + (exponent == 0 ? 0 : one);
  const int power = static_cast<int>(std::max(exponent, 1U)) - format.bias() - format.mantissa_bits;
  const float magnitude = std::ldexp(static_cast<float>(significand), power);
  return code >= format.sign() ? -magnitude : magnitude;
}

float ieee_value(FloatFormat format, std::uint32_t code) {
  const std::uint32_t magnitude = code % format.sign();
  if (magnitude > format.infinity()) return kNaN;
  if (magnitude == format.infinity()) return code >= format.sign() ? -kInfinity : kInfinity;
  return finite_value(format, code);
}

std::uint64_t shift_to_nearest_even(std::uint64_t number, int shift) {
  const std::uint64_t kept = number >> shift;
  const std::uint64_t dropped = number - (kept << shift);
  const std::uint64_t half = std::uint64_t{1} << (shift - 1);
  return kept + (dropped > half || (dropped == half && kept % 2 == 1) ? 1 : 0);
}

std::uint16_t narrow(FloatFormat format, float value) {
  if (std::isnan(value)) return static_cast<std::uint16_t>(format.sign() - 1);
  const std::uint32_t bits = F32::of(value).bits;
  const std::uint32_t one = 1U << kF32.mantissa_bits;
  const auto field = static_cast<int>(bits % kF32.sign() / one);
  const std::uint64_t significand = bits % one + (field == 0 ? 0 : one);
  const int exponent = std::max(field, 1) - kF32.bias() + format.bias();
  // Below the least exponent the value is subnormal, and loses one more bit for each step.
  const int dropped = kF32.mantissa_bits - format.mantissa_bits + std::clamp(1 - exponent, 0, 32);
  // The significand's leading 1, and any carry out of it, add themselves to the exponent's field.
  const std::uint64_t magnitude = (static_cast<std::uint64_t>(std::max(exponent, 1) - 1) << format.mantissa_bits) +
                                  shift_to_nearest_even(significand, dropped);
  const std::uint32_t sign = bits >= kF32.sign() ? format.sign() : 0;
  return static_cast<std::uint16_t>(sign | std::min<std::uint64_t>(magnitude, format.infinity()));
}

}  // namespace

float value_of_code(Type type, std::uint32_t code) {
  switch (type) {
    case Type::E2M1: return finite_value(kE2m1, code);
    case Type::E4M3: return code % kE4m3.sign() == 0x7F ? kNaN : finite_value(kE4m3, code);
    case Type::E5M2: return ieee_value(kE5m2, code);
    case Type::E4M3FNUZ: return code == kE4m3.sign() ? kNaN : finite_value(kE4m3, code) / 2;
    case Type::E5M2FNUZ: return code == kE5m2.sign() ? kNaN : finite_value(kE5m2, code) / 2;
    case Type::E8M0: return code == 255 ? kNaN : std::ldexp(1.0F, static_cast<int>(code) - 127);
    case Type::F16: return ieee_value(kF16, code);
    case Type::BF16: return ieee_value(kBf16, code);
    case Type::F32: return F32{code}.value();
    default: return static_cast<float>(integer_of_code(type, code));
  }
}

F16 to_f16(float value) { return {narrow(kF16, value)}; }

Bf16 to_bf16(float value) { return {narrow(kBf16, value)}; }

F32 to_f32(float value) { return std::isnan(value) ? F32{kF32.sign() - 1} : F32::of(value); }

std::uint32_t output_bits(OutputType type, float value) {
  if (type == OutputType::F16) return to_f16(value).bits;
  return type == OutputType::BF16 ? to_bf16(value).bits : to_f32(value).bits;
}

float output_value(OutputType type, std::uint32_t bits) {
  if (type == OutputType::F16) return value_of_code(Type::F16, bits);
  return value_of_code(type == OutputType::BF16 ? Type::BF16 : Type::F32, bits);
}

}  // namespace tile_verify::model
