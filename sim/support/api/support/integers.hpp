// Integer arithmetic that never wraps.
#pragma once

#include <tile_verify/space.hpp>

#include <limits>

namespace tile_verify {

inline constexpr Index kIndexMax = std::numeric_limits<Index>::max();
inline constexpr Index kIndexMin = std::numeric_limits<Index>::min();

// For a >= 0 and b > 0.
constexpr Index ceil_div(Index a, Index b) { return a / b + (a % b != 0 ? 1 : 0); }

// A saturated result still compares as the exact one would with every bound and limit.
constexpr Index saturating_add(Index a, Index b) {
  Index sum = 0;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return a < 0 ? kIndexMin : kIndexMax;
}

constexpr Index saturating_mul(Index a, Index b) {
  Index product = 0;
  if (!__builtin_mul_overflow(a, b, &product)) return product;
  return (a < 0) != (b < 0) ? kIndexMin : kIndexMax;
}

}  // namespace tile_verify
