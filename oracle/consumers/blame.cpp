#include "blame.hpp"

#include <algorithm>

#include "consumers/rounding.hpp"

namespace tile_verify::consumer {
namespace {

constexpr std::size_t kMostChanges = 4;
constexpr Index kMostRunsTried = Index{1} << 24;

class ChangeSearch {
 public:
  ChangeSearch(const Sum& sum, const WrongRow& row)
      : sum_(sum), row_(row), count_(std::ssize(sum.counted)), totals_((count_ + 1) * (row.width() + 1)) {
    for (Index j = 0; j < count_; ++j) {
      const auto term = std::span(sum.terms).subspan(j * row.width(), row.width());
      const double weight = sum.weights.empty() ? 0 : sum.weights[j];
      const bool usable = std::isfinite(weight) && std::ranges::all_of(term, [](double t) { return std::isfinite(t); });
      for (Index i = 0; i <= row.width(); ++i)
        total(j + 1, i) = total(j, i) + (!usable ? 0 : i < row.width() ? term[i] : weight);
      matters_.push_back(usable && (weight != 0 || std::ranges::any_of(term, [](double t) { return t != 0; })));
      counted_before_.push_back(counted_before_.back() + (sum.counted[j] ? 1 : 0));
      if (sum.counted[j]) weight_ += weight;
    }
  }

  std::vector<ChangedTerms> run() const {
    std::vector<ChangedTerms> found;
    for (Index length = 1; length <= count_ && (length == 1 || length * count_ <= kMostRunsTried); ++length) {
      for (Index first = 0, last = length - 1; last < count_ && found.size() < kMostChanges; ++first, ++last) {
        if (!matters_[first] || !matters_[last]) continue;
        const Index counted = counted_before_[last + 1] - counted_before_[first];
        for (Change change : {Change::Missing, Change::Repeated, Change::Foreign}) {
          if (counted == (change == Change::Foreign ? 0 : length) && explains({change, first, last}))
            found.push_back({change, first, last});
        }
      }
    }
    return found;
  }

 private:
  // Of the terms before `end`, in element i; past the last element, of their weights.
  double& total(Index end, Index i) { return totals_[end * (row_.width() + 1) + i]; }
  double total(Index end, Index i) const { return totals_[end * (row_.width() + 1) + i]; }

  bool explains(const ChangedTerms& run) const {
    const double sign = run.change == Change::Missing ? -1 : 1;
    const auto added = [&](Index i) { return sign * (total(run.last + 1, i) - total(run.first, i)); };
    const double before = sum_.weights.empty() ? 1 : weight_ + sum_.more_weight;
    const double after = before + added(row_.width());
    const auto fits = [&](Index i) { return row_.fits(i, (row_.expected[i] * before + added(i)) / after); };
    return after > before * 0x1p-30 && fits(row_.first_wrong) &&
           std::ranges::all_of(std::views::iota(Index{0}, row_.width()), fits);
  }

  const Sum& sum_;
  const WrongRow& row_;
  Index count_;
  std::vector<double> totals_;
  std::vector<bool> matters_;
  std::vector<Index> counted_before_{0};
  double weight_ = 0;
};

}  // namespace

// The terms that a guess adds are rounded too, by an amount that the bound does not cover.
bool WrongRow::fits(Index i, double guess) const {
  const Rounding output = rounding_of(type);
  const double slack = bound[i] == 0 && expected[i] != 0 ? 0 : std::abs(guess - expected[i]) / 64;
  return std::abs(got[i] - guess) <= bound[i] + slack + output.unit * std::abs(guess) + output.tiny;
}

bool WrongRow::fits(std::span<const double> guess) const {
  return std::ranges::all_of(std::views::iota(Index{0}, width()), [&](Index i) { return fits(i, guess[i]); });
}

bool WrongRow::is_zero() const { return std::ranges::count(got, 0) == width(); }

bool WrongRow::has_nan() const {
  return std::ranges::any_of(got, [](double value) { return std::isnan(value); });
}

std::vector<ChangedTerms> changes_that_explain(const Sum& sum, const WrongRow& row) {
  return ChangeSearch(sum, row).run();
}

std::string_view name_of(Change change) {
  return change == Change::Missing ? "missing" : change == Change::Repeated ? "repeated" : "foreign";
}

}  // namespace tile_verify::consumer
