#include "encoding/codes.hpp"

#include <algorithm>
#include <cmath>

#include "model/floats.hpp"
#include "model/tensor.hpp"

namespace tile_verify::encoding {
namespace {

struct FloatShape {
  int fraction_bits;
  int least_exponent;  // Of a normal number.
  std::uint32_t largest_code;
};

FloatShape shape_of(Type type) {
  switch (type) {
    case Type::E2M1: return {1, 0, 0x7};
    case Type::E4M3: return {3, -6, 0x7E};
    case Type::E5M2: return {2, -14, 0x7B};
    case Type::E4M3FNUZ: return {3, -7, 0x7F};
    case Type::E5M2FNUZ: return {2, -15, 0x7F};
    case Type::E8M0: return {0, -127, 0xFE};
    case Type::F16: return {10, -14, 0x7BFF};
    case Type::BF16: return {7, -126, 0x7F7F};
    default: return {23, -126, 0x7F7FFFFF};
  }
}

}  // namespace

CodeType::CodeType(const Encoded& encoded)
    : type_(encoded.high ? Type::U32 : encoded.codes.type),
      bits_(bits_of(encoded.codes.type) + (encoded.high ? bits_of(encoded.high->type) : 0)) {}

double CodeType::most() const {
  if (!is_integer()) return value_of(shape_of(type_).largest_code);
  return std::ldexp(1, is_unsigned(type_) ? bits_ : bits_ - 1) - 1;
}

double CodeType::least() const {
  if (type_ == Type::E8M0) return value_of(0);
  return is_unsigned(type_) ? 0 : is_integer() ? -most() - 1 : -most();
}

double CodeType::value_of(std::uint32_t code) const {
  return is_integer() ? static_cast<double>(model::integer_of_code(type_, code)) : model::value_of_code(type_, code);
}

std::uint32_t CodeType::code_of(double value, Rounding rounding, Overflow overflow) const {
  if (std::isnan(value) && is_fnuz(type_)) return 0x80;
  if (std::isnan(value)) return !has_nan() ? 0 : type_ == Type::E8M0 ? 0xFF : (1U << (bits_ - 1)) - 1;
  if (type_ == Type::E8M0) return static_cast<std::uint32_t>(std::ilogb(std::clamp(value, least(), most())) + 127);
  if (!is_integer()) return float_code_of(value, rounding, overflow);
  const double lowest = overflow == Overflow::Symmetric && !is_unsigned(type_) ? -most() : least();
  return static_cast<std::uint32_t>(static_cast<Index>(std::clamp(value, lowest, most())) & ((Index{1} << bits_) - 1));
}

// A float's codes count its values in order, so a magnitude is rounded as a number of steps of its own binade.
std::uint32_t CodeType::float_code_of(double value, Rounding rounding, Overflow overflow) const {
  const FloatShape shape = shape_of(type_);
  const double magnitude = std::min(std::abs(value), 0x1p200);
  const int exponent = std::max(std::ilogb(magnitude), shape.least_exponent);
  const double steps = rounded(std::ldexp(magnitude, shape.fraction_bits - exponent), rounding);
  const double code = std::ldexp(exponent - shape.least_exponent, shape.fraction_bits) + steps;
  // Rounding toward zero never leaves the finite numbers. The code after the largest is infinity or NaN.
  const bool may_overflow =
      overflow == Overflow::Ieee && has_nan() && (rounding != Rounding::TowardZero || std::isinf(value));
  const double last = shape.largest_code + (may_overflow ? 1 : 0);
  const bool is_negative = std::signbit(value) && !(is_fnuz(type_) && code == 0);
  return (is_negative ? 1U << (bits_ - 1) : 0) | static_cast<std::uint32_t>(std::min(code, last));
}

double rounded(double value, Rounding rounding) {
  if (rounding == Rounding::TowardZero) return std::trunc(value);
  return rounding == Rounding::NearestAway ? std::round(value) : std::nearbyint(value);
}

}  // namespace tile_verify::encoding
