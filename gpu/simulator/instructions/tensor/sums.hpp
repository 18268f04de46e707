// A tensor core's arithmetic, after MMA-Sim (arXiv 2511.10909). Products are exact. In each step they and the sum so
// far are aligned to the largest exponent, cut toward zero, and added exactly.
#pragma once

#include "instructions/rounding.hpp"

namespace tile_verify::ptx::tensor {

inline constexpr int kLines = 8;
inline constexpr int kDeepest = 256;

// An element of a factor. Integers of 4 bits and of 1 bit are S8 or U8 in less room.
struct Coding {
  Type type = Type::F16;
  u8 bits = 16;
};

// Eight rows of A or eight columns of B, along k.
template <class T>
using AlongK = std::array<std::array<T, kLines>, kDeepest>;

struct Panel {
  int depth = 0;
  bool is_finite = true;
  AlongK<double> values;
  AlongK<s16> exponents;  // A subnormal has the least normal one, and zero one below all others.

  void decode(const AlongK<u32>& codes, int count, Coding coding);
  void negate();
  void scale(int line, int first, int count, u8 ue8m0);
};

using Row = std::array<double, kLines>;  // Of the result, each exact in the result's type.

struct Summation {
  Type result = Type::F32;
  int step = 0;  // Products.
  int fraction_bits = 0;
  int least_exponent = 0;  // That of an accumulator which is zero.
  int result_fraction_bits = 23;
};

Summation warp_summation(int architecture, Coding factor, Type result);
Summation warpgroup_summation(Coding factor, Type result);

// Adds one row of A times each column of B.
void accumulate(Row& sums, const Panel& rows, int row, const Panel& columns, const Summation& how);

// With 4-bit floats, each 16 products are summed exactly and then scaled, so `scales` have one value for each 16.
void accumulate_groups(Row& sums, const Panel& rows, const Panel& row_scales, int row, const Panel& columns,
                       const Panel& column_scales);

}  // namespace tile_verify::ptx::tensor
