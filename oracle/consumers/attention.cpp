// Attention in float64: the tokens and the scores of each query. docs/consumers.md derives the scores' bound.
#include <numbers>

#include "consumers/queries.hpp"
#include "consumers/rounding.hpp"
#include "softmax.hpp"

namespace tile_verify::consumer {
namespace {

constexpr double kTanhError = 0x1p-10;  // Relative, and wide enough for tanh.approx.f32.

class AttentionReference {
 public:
  AttentionReference(const ConsumerCase& c, const Attention& attention)
      : attention_(attention),
        precision_(c.precision),
        shape_(attention),
        scoring_(c, attention),
        queries_(queries_of(c, attention)),
        q_(terms_of(c, {"q", attention.q})),
        k_(terms_of(c, {"k", attention.k})),
        v_(terms_of(c, {"v", attention.v})),
        live_(live_tokens(case_of(c, attention.k))),
        reference_{output_space(c)} {
    const auto rows = static_cast<std::size_t>(std::ssize(queries_) * shape_.heads);
    reference_.value.resize(rows * shape_.value_size);
    reference_.bound.resize(rows * shape_.value_size, HUGE_VAL);
    if (!attention.log_sum_exp) return;
    reference_.lse_value.resize(rows);
    reference_.lse_bound.resize(rows, HUGE_VAL);
  }

  Reference run() && {
    for (Index kv_row = 0; kv_row < shape_.batch * shape_.kv_heads; ++kv_row)
      add_kv_head(kv_row / shape_.kv_heads, kv_row % shape_.kv_heads);
    return std::move(reference_);
  }

 private:
  // The unmasked tokens of one sequence and KV head.
  struct Tokens {
    std::vector<Index> positions;
    std::vector<Index> rows;  // In K and V.
  };

  void add_kv_head(Index b, Index g) {
    Tokens tokens;
    for (Index s = 0; s < shape_.positions; ++s) {
      if (!live_[shape_.token(b, s, g)]) continue;
      tokens.positions.push_back(s);
      tokens.rows.push_back(shape_.token(b, s, g));
    }
    const Rows keys(k_, tokens.rows, shape_.key_size);
    const Eigen::VectorXd key_sums = keys.magnitude.rowwise().sum();
    for (const Query& query : std::ranges::equal_range(queries_, b, {}, &Query::b)) {
      if (!query.is_live) continue;
      const Index first_head = g * shape_.group();
      const Rows heads(q_, consecutive(shape_.query(b, query.t, first_head), shape_.group()), shape_.key_size);
      const Products dots = products_of(heads, keys, precision_);
      for (Index h = first_head; h < first_head + shape_.group(); ++h) add_row(query, h, tokens, dots, key_sums);
    }
  }

  void add_row(const Query& query, Index h, const Tokens& tokens, const Products& dots,
               const Eigen::VectorXd& key_sums) {
    const Index row = (&query - queries_.data()) * shape_.heads + h;
    std::vector<Index> seen;  // Among `tokens`.
    std::vector<Index> value_rows;
    for (Index j = 0; j < std::ssize(tokens.rows); ++j) {
      if (scoring_.hides(query, h, tokens.positions[j]) != Hidden::No) continue;
      seen.push_back(j);
      value_rows.push_back(tokens.rows[j]);
    }
    if (seen.empty()) return add_empty_row(row, scoring_.sink(h));

    Scores scores = scaled_dots(dots, h % shape_.group(), seen, key_sums);
    bool are_all_zero = (scores.error == 0).all() && (scores.value == 0).all();
    for (Index i = 0; i < std::ssize(seen); ++i) {
      cap_and_shift(scores.value(i), scores.error(i), query, h, tokens.positions[seen[i]]);
      are_all_zero &= scores.value(i) == 0;
    }
    // A sink is one more token, whose V is 0.
    if (const double sink = scoring_.sink(h); !std::isinf(sink)) {
      value_rows.push_back(kRowOfZeros);
      scores.value.conservativeResizeLike(Eigen::ArrayXd::Constant(std::ssize(value_rows), sink));
      scores.error.conservativeResizeLike(Eigen::ArrayXd::Zero(std::ssize(value_rows)));
      are_all_zero &= sink == 0;
    }
    add_exponentials(scores, are_all_zero);
    if (!values_ || value_rows != value_rows_)
      values_.emplace(v_, value_rows_ = std::move(value_rows), shape_.value_size);
    const Index first = row * shape_.value_size;
    set_lse(row, attend(scores, *values_, precision_, &reference_.value[first], &reference_.bound[first]));
  }

  void add_empty_row(Index row, double sink) {
    if (attention_.empty_rows == EmptyRows::Zero)
      std::fill_n(&reference_.bound[row * shape_.value_size], shape_.value_size, 0);
    if (attention_.log_sum_exp && !attention_.log_sum_exp->any_if_empty)
      set_lse(row, {sink, std::isinf(sink) ? 0 : 32 * kF32Rounding.unit * (std::abs(sink) + 1)});
  }

  void set_lse(Index row, Bounded lse) {
    if (!attention_.log_sum_exp) return;
    const double factor = attention_.log_sum_exp->base_two ? std::numbers::log2e : 1;
    const Index place = lse_place(attention_, reference_.space, row);
    reference_.lse_value[place] = lse.value * factor;
    reference_.lse_bound[place] = lse.bound * factor;
  }

  double unit() const { return rounding_of(precision_.accumulator).unit_of_sum(); }

  // The query is scaled, and rounded, before or after its products.
  Scores scaled_dots(const Products& dots, Index head, std::span<const Index> seen,
                     const Eigen::VectorXd& key_sums) const {
    const Rounding operands = rounding_of(precision_.operands);
    const double scale = attention_.scale.value();
    const bool is_zero = std::ranges::all_of(seen, [&](Index j) { return scale * dots.magnitude(head, j) == 0; });
    const double of_scaling = std::expm1(drift(operands.unit, 2));
    Scores scores{Eigen::ArrayXd(std::ssize(seen)), Eigen::ArrayXd::Zero(std::ssize(seen))};
    for (Index i = 0; i < std::ssize(seen); ++i) {
      const Index j = seen[i];
      scores.value(i) = scale * dots.value(head, j);
      if (is_zero) continue;
      const double of_dot = std::abs(scale) * dots.bound(head, j);
      scores.error(i) =
          of_dot + of_scaling * (std::abs(scale) * dots.magnitude(head, j) + of_dot) + operands.tiny * key_sums(j);
    }
    return scores;
  }

  void cap_and_shift(double& score, double& error, const Query& query, Index h, Index s) const {
    if (const double cap = attention_.soft_cap.value(); cap > 0 && std::isfinite(error)) {
      // A tanh made of an exponential errs by a few roundings of the cap itself.
      const double moved = scoring_.capped(std::abs(score)) - scoring_.capped(std::abs(score) - error);
      score = scoring_.capped(score);
      error = moved + kTanhError * (std::abs(score) + moved) + 8 * unit() * cap;
    }
    const double mask = scoring_.mask(query, h, s);
    if (mask == 0 && scoring_.slope(h) == 0) return;
    // A kernel may count ALiBi's distances from any token, since the softmax cancels the difference.
    const double distances = std::abs(scoring_.slope(h)) * double(shape_.positions + shape_.queries);
    error += 4 * unit() * (std::abs(score) + std::abs(mask) + distances);
    score += mask + scoring_.alibi(query, h, s);
  }

  void add_exponentials(Scores& scores, bool are_all_zero) const {
    const auto tokens = double(scores.value.size());
    scores.error += 8 * unit() * (scores.value.abs() + std::abs(scores.value.maxCoeff()) + std::log(tokens) + 1);
    // Each rise of the running maximum rescales by another approximate exponential.
    if (!are_all_zero) scores.error += 2 * unit() * tokens;
  }

  const Attention& attention_;
  const Precision& precision_;
  AttentionShape shape_;
  Scoring scoring_;
  std::vector<Query> queries_;
  Terms q_, k_, v_;
  std::vector<bool> live_;
  Reference reference_;
  std::vector<Index> value_rows_;  // The heads of a group usually see the same tokens.
  std::optional<Rows> values_;
};

}  // namespace

Reference attention_reference(const ConsumerCase& c, const Attention& attention) {
  return AttentionReference(c, attention).run();
}

}  // namespace tile_verify::consumer
