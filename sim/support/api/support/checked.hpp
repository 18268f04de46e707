// Arithmetic on numbers from a file, before anything has bounded them.
#pragma once

#include "support/integers.hpp"

#include <tile_verify/refusal.hpp>

namespace tile_verify::checked {

[[noreturn]] inline void refuse_overflow(Index a, const char* operation, Index b) {
  throw Refused(Refusal::TooLarge, "", std::to_string(a) + operation + std::to_string(b) + " does not fit in 64 bits");
}

inline Index times(Index a, Index b) {
  Index product = 0;
  if (__builtin_mul_overflow(a, b, &product)) refuse_overflow(a, " * ", b);
  return product;
}

inline Index plus(Index a, Index b) {
  Index sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) refuse_overflow(a, " + ", b);
  return sum;
}

inline Index minus(Index a, Index b) {
  Index difference = 0;
  if (__builtin_sub_overflow(a, b, &difference)) refuse_overflow(a, " - ", b);
  return difference;
}

}  // namespace tile_verify::checked
