// Dot products in float64, each with a bound on what a kernel may make of it. This header includes Eigen.
#pragma once

#include <Eigen/Core>

#include "consumers/terms.hpp"

namespace tile_verify::consumer {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline constexpr Index kRowOfZeros = -1;

// Some rows of an input's Terms.
struct Rows {
  Matrix value, magnitude, grain, error;
  Matrix lift;  // Empty unless the codes are fp8.
  int addends;
  int roundings;

  // Row i starts at cell `rows[i] * width`.
  Rows(const Terms& terms, std::span<const Index> rows, Index width);
};

// first, first + 1, ...
std::vector<Index> consecutive(Index first, Index count);

// Entry (i, j) is of row i of one side and row j of the other.
struct Products {
  Matrix value;
  Matrix bound;
  Matrix magnitude;  // The sum of the terms' magnitudes, with their errors.
};

Products products_of(const Rows& left, const Rows& right, const Precision& precision);

// Those of w, as [n, k] for each expert.
Terms weight_terms(const ConsumerCase& c, const Matmul& matmul);

Reference matmul_reference(const ConsumerCase& c, const Matmul& matmul);
Reference routed_reference(const ConsumerCase& c, const Matmul& matmul);
Reference attention_reference(const ConsumerCase& c, const Attention& attention);

}  // namespace tile_verify::consumer
