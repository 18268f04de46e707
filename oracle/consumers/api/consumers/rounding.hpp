// What rounding to a float type can do to a number.
#pragma once

#include <tile_verify/case.hpp>

#include <cmath>

namespace tile_verify::consumer {

struct Rounding {
  double unit;     // The greatest relative error of rounding to nearest.
  double tiny;     // The greatest absolute error of an underflow. A GPU may flush f32 and bf16, but not f16.
  double largest;  // Finite value.

  // Whether the type holds every multiple of `grain` up to `magnitude`.
  bool holds(double magnitude, double grain) const {
    return magnitude * unit < grain && grain >= tiny && magnitude <= largest;
  }
  // Tensor cores truncate when they add.
  double unit_of_sum() const { return 2 * unit; }
};

inline constexpr Rounding kF32Rounding{0x1p-24, 0x1p-126, 0x1.fffffep127};

constexpr Rounding rounding_of(OutputType type) {
  if (type == OutputType::F16) return {0x1p-11, 0x1p-24, 65504};
  return type == OutputType::BF16 ? Rounding{0x1p-8, 0x1p-126, 0x1.fep127} : kF32Rounding;
}

// How often a term may be rounded to Precision::partials.
inline constexpr int kPartialRoundings = 4;

// Bounds the logarithm of the factor by which so many roundings change a number, up or down. Drifts add.
constexpr double drift(double unit, double roundings) { return roundings * unit / (1 - unit); }

}  // namespace tile_verify::consumer
