// Each function is one step of the derivation in docs/consumers.md.
#include "softmax.hpp"

#include "consumers/rounding.hpp"

namespace tile_verify::consumer {
namespace {

using Array = Eigen::ArrayXd;

// Roundings of f32 that stand for an approximate division, and for a 1e-6 added to the softmax's sum.
constexpr int kFinalRoundings = 32;
// A weight below this is 0 in every type.
constexpr double kNoWeight = 0x1p-200;

// Less than this changes no result, and would bring subnormals, on which a CPU is many times slower.
constexpr double kLeastExponent = -500;

Array exponentials(const Array& exponents) {
  return (exponents < kLeastExponent).select(0, exponents.max(kLeastExponent).exp().eval());
}

double log_sum_exp(const Array& scores) {
  const double top = scores.maxCoeff();
  return top + std::log(exponentials(scores - top).sum());
}

struct Weights {
  Array exact;
  Array most;       // That a kernel's scores can give.
  Array deviation;  // From `exact`.
  double log_sum_error;
};

Weights weights_of(const Scores& scores, double unit) {
  const Array high = scores.value + scores.error;
  const Array low = scores.value - scores.error;
  const Array exact = exponentials(scores.value - log_sum_exp(scores.value));
  const double of_high = log_sum_exp(high);
  const double of_low = log_sum_exp(low);
  const Array most = exponentials((high - of_low).min(0));
  const Array least = exponentials(low - of_high);
  // Splits may be merged by weights exp(lse_i - lse), unnormalised. Rounding lse = max + log(sum) costs them a
  // factor, which is 1 where a single token has all the weight.
  const double log_sum = std::log1p(most.sum() - most.maxCoeff());
  const double lse = std::max(std::abs(of_high), std::abs(of_low));
  return {exact, most, (most - exact).max(exact - least), std::min(4 * unit * lse, 4 * log_sum)};
}

// How the sums above and below the fraction bar can drift apart, over `tokens` weights.
double relative_error(const Rows& values, double tokens, double log_sum_error, const Precision& precision) {
  const Rounding accumulator = rounding_of(precision.accumulator);
  const double sums = drift(accumulator.unit_of_sum(), tokens * (values.addends + 1));
  const double rescales = drift(accumulator.unit, 2 * tokens + values.roundings);
  const double weights = drift(rounding_of(precision.operands).unit, 2);
  const double partials = drift(rounding_of(precision.partials).unit, kPartialRoundings);
  return std::expm1(sums + rescales + weights + partials + log_sum_error + drift(kF32Rounding.unit, kFinalRoundings));
}

}  // namespace

Bounded attend(const Scores& scores, const Rows& values, const Precision& precision, double* out, double* bounds) {
  const Rounding accumulator = rounding_of(precision.accumulator);
  const Rounding partials = rounding_of(precision.partials);
  const double largest = std::min(accumulator.largest, partials.largest);
  const double tiny = std::max(accumulator.tiny, partials.tiny);
  const Weights weights = weights_of(scores, accumulator.unit_of_sum());
  const auto tokens = double((weights.most > kNoWeight).count());
  const double relative = relative_error(values, tokens, weights.log_sum_error, precision);
  const Array lost = weights.most.min(std::max(rounding_of(precision.operands).tiny, tiny));  // To underflow.

  Eigen::Map<Eigen::RowVectorXd> value(out, values.value.cols());
  Eigen::Map<Eigen::RowVectorXd> bound(bounds, values.value.cols());
  value = weights.exact.matrix().transpose() * values.value;
  bound = ((1 + relative) * (lost.sum() * value.array().abs() + 4 * tokens * tiny)).matrix();
  Eigen::RowVectorXd unweighted = Eigen::RowVectorXd::Zero(value.size());
  for (Index j = 0; j < values.value.rows(); ++j) {
    const auto magnitude = values.magnitude.row(j) + values.error.row(j);
    unweighted += magnitude;
    bound += weights.deviation(j) * (values.value.row(j) - value).cwiseAbs() + weights.most(j) * values.error.row(j) +
             (relative * weights.most(j) + (1 + relative) * lost(j)) * magnitude;
  }
  // Until a higher score comes, any token may have weight 1.
  const bool scores_fit =
      ((scores.value.abs() + scores.error) * 2 <= largest).all() && double(scores.value.size()) <= largest;
  for (Index d = 0; d < bound.size(); ++d) {
    if (!scores_fit || !(unweighted(d) <= largest) || std::isnan(bound(d))) bound(d) = HUGE_VAL;
  }

  const double lse = log_sum_exp(scores.value);
  const double of_scores = log_sum_exp(scores.value + scores.error) - lse;
  const double of_logarithm = 8 * accumulator.unit_of_sum() * (std::abs(lse) + std::log(tokens) + 1);
  return {lse, scores_fit ? of_scores + relative + lost.sum() + of_logarithm : HUGE_VAL};
}

}  // namespace tile_verify::consumer
