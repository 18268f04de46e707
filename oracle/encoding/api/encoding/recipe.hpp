// The choices in which correct quantizers differ. docs/quantizers.md says what each means.
#pragma once

#include <tile_verify/tensor.hpp>

#include <array>
#include <limits>
#include <string_view>

namespace tile_verify::encoding {

enum class ScaleRule : std::uint8_t { Absmax, AbsmaxTimes, SignedMax, Range, FloorPower, CeilPower };
enum class Apply : std::uint8_t {
  Divide,
  Reciprocal,
  TargetOverAbsmax,
  Multiply,  // A mistake that a diagnosis tries. No file can name it.
};
enum class Rounding : std::uint8_t { NearestEven, NearestAway, TowardZero, AddHalf, AddHalfFused };
enum class Overflow : std::uint8_t { Saturate, Symmetric, Ieee };
enum class NanRule : std::uint8_t { Keep, Any };
enum class SumRule : std::uint8_t { Codes, Inputs };

// As a file spells them.
inline constexpr auto kScaleRules =
    std::to_array<std::string_view>({"absmax", "absmax_times", "signed_max", "range", "floor_power", "ceil_power"});
inline constexpr auto kApplyRules = std::to_array<std::string_view>({"divide", "reciprocal", "target_over_absmax"});
inline constexpr auto kRoundings =
    std::to_array<std::string_view>({"nearest_even", "nearest_away", "toward_zero", "add_half", "add_half_fused"});
inline constexpr auto kOverflowRules = std::to_array<std::string_view>({"saturate", "symmetric", "ieee"});
inline constexpr auto kNanRules = std::to_array<std::string_view>({"keep", "any"});
inline constexpr auto kSumRules = std::to_array<std::string_view>({"codes", "inputs"});

struct Recipe {
  // How a group's scale is computed.
  ScaleRule scale = ScaleRule::Absmax;
  float target = 1;  // The value that the group's extreme is brought to.
  float least_absmax = 0;
  float most_absmax = std::numeric_limits<float>::infinity();
  float least_scale = 0;      // These two are of the scale as it is stored.
  float scale_of_zero = 0;    // In place of a scale that would be stored as 0.
  bool stored_scale = false;  // Codes are made with the scale after it is rounded to its type.
  SumRule sum = SumRule::Codes;

  // How a value becomes a code.
  Apply apply = Apply::Divide;
  Rounding rounding = Rounding::NearestEven;
  Overflow overflow = Overflow::Saturate;
  NanRule nan = NanRule::Keep;
  bool approximate = false;  // Divisions, reciprocals and logarithms may be off in their last bits.

  bool has_power_scale() const { return scale == ScaleRule::FloorPower || scale == ScaleRule::CeilPower; }
  bool operator==(const Recipe&) const = default;
};

}  // namespace tile_verify::encoding
