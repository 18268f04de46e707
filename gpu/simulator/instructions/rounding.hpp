// Floats of 32 bits or fewer are exact as doubles. An instruction works on those, and rounds once at its end.
#pragma once

#include "instructions/lanewise.hpp"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <limits>

namespace tile_verify::ptx {

struct FloatFormat {
  int exponent_bits = 0;
  int fraction_bits = 0;
  bool has_infinity = true;
  bool has_nan = true;

  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr u64 sign() const { return u64{1} << (exponent_bits + fraction_bits); }
  constexpr u64 nan() const { return sign() - 1; }  // Or the largest number, where there is none.
  constexpr u64 infinity() const { return low_bits(exponent_bits) << fraction_bits; }
  constexpr u64 largest() const { return has_infinity ? infinity() - 1 : has_nan ? nan() - 1 : nan(); }
};

constexpr FloatFormat format_of(Type type) {
  switch (type) {
    case Type::F16: return {5, 10};
    case Type::BF16: return {8, 7};
    case Type::TF32: return {8, 10};
    case Type::F64: return {11, 52};
    case Type::E5M2: return {5, 2};
    case Type::E4M3: return {4, 3, false};
    case Type::E2M3: return {2, 3, false, false};
    case Type::E3M2: return {3, 2, false, false};
    case Type::E2M1: return {2, 1, false, false};
    default: return {8, 23};
  }
}

constexpr u64 flushed(FloatFormat format, u64 bits) {
  return (bits & format.infinity()) == 0 ? bits & format.sign() : bits;
}

constexpr double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<u64>(exponent + 1023) << 52); }

inline double widened(FloatFormat format, u64 bits, bool flush = false) {
  if (flush) bits = flushed(format, bits);
  if (format.fraction_bits == 52) return std::bit_cast<double>(bits);
  const u64 code = bits & (format.sign() - 1);
  double magnitude = 0;
  if (code > format.largest()) {
    magnitude = format.has_infinity && code == format.infinity() ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  } else if (code >> format.fraction_bits == 0) {
    magnitude = static_cast<s32>(code) * power_of_two(1 - format.bias() - format.fraction_bits);
  } else {
    magnitude =
        std::bit_cast<double>((code << (52 - format.fraction_bits)) + (static_cast<u64>(1023 - format.bias()) << 52));
  }
  return std::bit_cast<double>(std::bit_cast<u64>(magnitude) | static_cast<u64>((bits & format.sign()) != 0) << 63);
}

// Not for f64.
inline u64 narrowed(FloatFormat format, double value, Rounding rounding, bool stays_finite = false) {
  if (std::isnan(value)) return format.nan();
  const u64 bits = std::bit_cast<u64>(value);
  const u64 sign = (bits >> 63) * format.sign();
  if (std::isinf(value)) return sign | (stays_finite ? format.largest() : format.infinity());
  const int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023;
  const u64 significand = (bits & low_bits(52)) | (exponent > -1023 ? u64{1} << 52 : 0);
  const int kept_exponent = std::max(exponent, 1 - format.bias());
  const int dropped = std::min(52 - format.fraction_bits + kept_exponent - exponent, 62);
  const u64 half = u64{1} << (dropped - 1);
  const bool outward = rounding == (sign != 0 ? Rounding::Down : Rounding::Up);
  const u64 nudge = rounding == Rounding::NearestEven   ? half - 1 + (significand >> dropped & 1)
                    : rounding == Rounding::NearestAway ? half
                    : outward                           ? 2 * half - 1
                                                        : 0;
  const u64 code = (static_cast<u64>(kept_exponent + format.bias() - 1) << format.fraction_bits) +
                   ((significand + nudge) >> dropped);
  if (code <= format.largest()) return sign | code;
  return sign | (nudge != 0 && !stays_finite ? format.infinity() : format.largest());
}

// An instruction's result, under its modifiers.
inline u64 finished(FloatFormat format, double value, Mode mode) {
  if (mode.sat) value = value > 0 ? std::min(value, 1.0) : 0.0;
  if (mode.relu && value <= 0) value = 0;
  if (mode.ftz && std::abs(value) < power_of_two(1 - format.bias()) && format.fraction_bits != 52) {
    // It is flushed unless rounding at full precision, as if exponents had no limit, makes it normal.
    const u64 doubled = narrowed(format, 2 * value, mode.rounding);
    return (doubled & format.sign()) | (doubled >> 1 & u64{1} << format.fraction_bits);
  }
  const u64 bits =
      format.fraction_bits == 52 ? std::bit_cast<u64>(value) : narrowed(format, value, mode.rounding, mode.satfinite);
  return mode.ftz ? flushed(format, bits) : bits;
}

// The sum, with its last bit set if it is inexact, so that rounding it again is as good as rounding once.
inline double sum_to_odd(double a, double b, Rounding rounding) {
  const double sum = a + b;
  if (sum == 0 && rounding == Rounding::Down) return std::signbit(a) || std::signbit(b) ? -0.0 : 0.0;
  const double b_part = sum - a;
  const double error = (a - (sum - b_part)) + (b - b_part);
  if (!std::isfinite(sum) || error == 0) return sum;
  return std::bit_cast<double>((std::bit_cast<u64>(sum) - (std::signbit(error) != std::signbit(sum) ? 1 : 0)) | 1);
}

// For f64, which has nothing wider. The operands must pass through volatile variables, or the work may be moved out.
template <class Work>
double in_rounding(Rounding rounding, const Work& work) {
  if (rounding == Rounding::NearestEven) return work();
  std::fesetround(rounding == Rounding::TowardZero ? FE_TOWARDZERO
                  : rounding == Rounding::Down     ? FE_DOWNWARD
                                                   : FE_UPWARD);
  const volatile double result = work();
  std::fesetround(FE_TONEAREST);
  return result;
}

// Calls `choose` with the type as a constant: f16, bf16, f32 or f64.
template <class Choose>
Rule for_float(Instruction& in, Type type, const Choose& choose) {
  switch (type) {
    case Type::F16: return choose(std::integral_constant<Type, Type::F16>{});
    case Type::BF16: return choose(std::integral_constant<Type, Type::BF16>{});
    case Type::F32: return choose(std::integral_constant<Type, Type::F32>{});
    case Type::F64: return choose(std::integral_constant<Type, Type::F64>{});
    default: in.unsupported();
  }
}

}  // namespace tile_verify::ptx
