// Which k would explain a wrong row of a matmul.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "blame.hpp"
#include "consumers/inputs.hpp"

namespace tile_verify::consumer {
namespace {

// A wrong guess is taken to fit one column in 16. A cause needs some more columns than rule out chance.
constexpr double kBitsAColumn = 4;
constexpr Index kSpareColumns = 4;

class MatmulRow {
 public:
  MatmulRow(const ConsumerCase& c, const Matmul& matmul, const WrongRow& row)
      : matmul_(matmul),
        row_(row),
        shape_(matmul),
        weights_(case_of(c, matmul.w)),
        w_(by_output_column(matmul, values_of(weights_))) {
    const std::vector<float> x = values_of(case_of(c, matmul.x));
    x_.assign(x.begin() + row.row * shape_.k, x.begin() + (row.row + 1) * shape_.k);
  }

  Blame blame() const {
    if (row_.has_nan()) return {"NaN", "a value from outside x or w took part; unused memory may hold NaN"};
    if (Blame found = changed_terms(); !found.text.empty()) return found;
    if (std::ranges::count(x_, 0.0F) != shape_.k - 1) return {};
    const Index k = std::ranges::find_if(x_, [](float value) { return value != 0; }) - x_.begin();
    if (Blame found = other_weights(k); !found.text.empty()) return found;
    if (Blame found = other_scales(k); !found.text.empty()) return found;
    return {"", fmt::format("x is 0 but at k={0}, so the kernel has a wrong value for w[n={1}, k={0}]", k,
                            row_.first_wrong)};
  }

 private:
  double w(Index n, Index k) const { return w_[n * shape_.k + k]; }

  static bool rules_out_chance(Index columns, Index guesses) {
    return kBitsAColumn * double(columns) >= std::log2(double(guesses));
  }

  std::string cause_if(bool single, Index guesses, std::string cause) const {
    return single && rules_out_chance(shape_.n - kSpareColumns, guesses) ? std::move(cause) : "";
  }

  Blame changed_terms() const {
    const Index terms = shape_.k - std::ranges::count(x_, 0.0F);
    const Index runs = terms * (terms + 1) / 2;
    if (!rules_out_chance(shape_.n, runs)) return {};
    Sum sum{.counted = std::vector<bool>(x_.size(), true)};
    for (Index k = 0; k < shape_.k; ++k) {
      for (Index n = 0; n < shape_.n; ++n) sum.terms.push_back(x_[k] * w(n, k));
    }
    const std::vector<ChangedTerms> found = changes_that_explain(sum, row_);
    std::string text;
    for (const auto& [change, first, last] : found) {
      text += text.empty() ? "" : "; or ";
      text += first == last ? fmt::format("k={} of {} is ", first, shape_.k)
                            : fmt::format("k={} to {} of {} are ", first, last, shape_.k);
      text += change == Change::Missing ? "missing" : "counted twice";
    }
    if (found.empty()) return {};
    return {cause_if(found.size() == 1, runs, fmt::format("{} k", name_of(found[0].change))), text};
  }

  // Those k for which the row would be guess(n, k).
  std::vector<Index> fitting(const auto& guess) const {
    std::vector<Index> found;
    for (Index k = 0; k < shape_.k; ++k) {
      const auto fits = [&](Index n) { return row_.fits(n, guess(n, k)); };
      if (std::ranges::all_of(std::views::iota(Index{0}, shape_.n), fits)) found.push_back(k);
    }
    return found;
  }

  Blame other_weights(Index k) const {
    const std::vector<Index> found = fitting([&](Index n, Index other) { return x_[k] * w(n, other); });
    if (found.size() != 1) return {};
    return {cause_if(true, shape_.k, "foreign k"),
            fmt::format("x at k={} was multiplied by the weights of k={}", k, found[0])};
  }

  Blame other_scales(Index k) const {
    const Encoded& encoded = matmul_.w.operand.values;
    if (encoded.scales.empty()) return {};
    const std::vector<float> scale = by_output_column(matmul_, values_of(weights_, encoded.scales[0]));
    const std::vector<Index> found = fitting(
        [&](Index n, Index other) { return x_[k] * w(n, k) / scale[n * shape_.k + k] * scale[n * shape_.k + other]; });
    if (found.empty()) return {};
    const bool one_group = found.back() - found.front() + 1 == std::ssize(found);
    return {cause_if(one_group, shape_.k, "foreign scale"),
            fmt::format("the weights of k={} took the scale of k={}", k, found.front())};
  }

  const Matmul& matmul_;
  const WrongRow& row_;
  MatmulShape shape_;
  Case weights_;
  std::vector<float> w_;
  std::vector<float> x_;
};

}  // namespace

Blame blame_matmul(const ConsumerCase& c, const Matmul& matmul, const WrongRow& row) {
  return MatmulRow(c, matmul, row).blame();
}

}  // namespace tile_verify::consumer
