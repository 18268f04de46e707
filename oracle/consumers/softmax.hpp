// A weighted mean by softmax, and its bound. This header includes Eigen.
#pragma once

#include "products.hpp"

namespace tile_verify::consumer {

// Of one query, over its tokens.
struct Scores {
  Eigen::ArrayXd value;
  Eigen::ArrayXd error;  // In the exponent of each token's weight, which is the same above and below the fraction bar.
};

struct Bounded {
  double value = 0;
  double bound = 0;
};

// Writes one query's output and its bounds. Returns its log-sum-exp.
Bounded attend(const Scores& scores, const Rows& values, const Precision& precision, double* out, double* bounds);

}  // namespace tile_verify::consumer
