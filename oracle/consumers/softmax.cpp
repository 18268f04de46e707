// Decode attention in float64, and its bound. Each function is one step of the derivation in docs/consumers.md.
#include "consumers/rounding.hpp"
#include "products.hpp"

namespace tile_verify::consumer {
namespace {

using Array = Eigen::ArrayXd;

// Roundings of f32 that stand for an approximate division, and for a 1e-6 added to the softmax's sum.
constexpr int kFinalRoundings = 32;
// A weight below this is 0 in every type.
constexpr double kNoWeight = 0x1p-200;

double log_sum_exp(const Array& scores) {
  const double top = scores.maxCoeff();
  return top + std::log((scores - top).exp().sum());
}

// Of one query, over its tokens.
struct Scores {
  Array value;
  Array error;  // In the exponent of each token's weight, which is the same above and below the fraction bar.
};

Scores scores_of(const Products& dots, Index query, const Rows& keys, double scale, const Precision& precision) {
  const Rounding operands = rounding_of(precision.operands);
  const double unit = rounding_of(precision.accumulator).unit_of_sum();
  const auto tokens = double(dots.value.cols());
  const Array value = scale * dots.value.row(query).array();
  const Array magnitude = std::abs(scale) * dots.magnitude.row(query).array();
  const Array of_dot = std::abs(scale) * dots.bound.row(query).array();
  const Array of_exp = 8 * unit * (value.abs() + std::abs(value.maxCoeff()) + std::log(tokens) + 1);
  if ((magnitude == 0).all()) return {value, of_exp};
  const Array of_scaling = std::expm1(drift(operands.unit, 2)) * (magnitude + of_dot) +
                           operands.tiny * keys.magnitude.rowwise().sum().array();
  // Each rise of the running maximum rescales by another approximate exponential.
  return {value, of_dot + of_scaling + of_exp + 2 * unit * tokens};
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
  const Array exact = (scores.value - log_sum_exp(scores.value)).exp();
  const Array most = (high - log_sum_exp(low)).min(0).exp();
  const Array least = (low - log_sum_exp(high)).exp();
  // Splits may be merged by weights exp(lse_i - lse), unnormalised. Rounding lse = max + log(sum) costs them a
  // factor, which is 1 where a single token has all the weight.
  const double log_sum = std::log1p(most.sum() - most.maxCoeff());
  const double lse = std::max(std::abs(log_sum_exp(high)), std::abs(log_sum_exp(low)));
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

// One query's output, and its bound.
void attend(const Scores& scores, const Rows& values, const Precision& precision, double* out, double* bounds) {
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
}

}  // namespace

Reference attention_reference(const ConsumerCase& c, const Attention& attention) {
  const AttentionShape shape(attention);
  const Terms q = terms_of(c, {"q", attention.q});
  const Terms k = terms_of(c, {"k", attention.k});
  const Terms v = terms_of(c, {"v", attention.v});
  const std::vector<bool> live = live_tokens(case_of(c, attention.k));
  const auto cells = static_cast<std::size_t>(shape.batch * shape.heads * shape.value_size);
  Reference reference{output_space(c), std::vector<double>(cells),
                      std::vector<double>(cells, attention.empty_rows == EmptyRows::Any ? HUGE_VAL : 0)};

  for (Index kv_row = 0; kv_row < shape.batch * shape.kv_heads; ++kv_row) {
    std::vector<Index> tokens;
    for (Index s = 0; s < shape.positions; ++s) {
      const Index token = shape.token(kv_row / shape.kv_heads, s, kv_row % shape.kv_heads);
      if (live[token]) tokens.push_back(token);
    }
    if (tokens.empty()) continue;
    const Rows keys(k, tokens, shape.key_size);
    const Rows values(v, tokens, shape.value_size);
    const Index first_query = kv_row * shape.group();
    const Products dots =
        products_of(Rows(q, consecutive(first_query, shape.group()), shape.key_size), keys, c.precision);
    for (Index i = 0; i < shape.group(); ++i) {
      const Index first = (first_query + i) * shape.value_size;
      attend(scores_of(dots, i, keys, attention.scale.value(), c.precision), values, c.precision,
             &reference.value[first], &reference.bound[first]);
    }
  }
  return reference;
}

}  // namespace tile_verify::consumer
