// Which choice, expert or weight would explain a wrong row of a routed matmul.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "blame.hpp"
#include "consumers/inputs.hpp"

namespace tile_verify::consumer {
namespace {

constexpr Index kColumnsForACause = 4;  // With fewer, some change fits by chance.

class RoutedRow {
 public:
  RoutedRow(const ConsumerCase& c, const Matmul& matmul, const WrongRow& row)
      : matmul_(matmul),
        row_(row),
        shape_(matmul),
        experts_(experts_of(c, matmul)),
        x_(values_of(case_of(c, matmul.x))),
        w_(by_output_column(matmul, values_of(case_of(c, matmul.w)))),
        weights_(matmul.routing->weights ? values_of(case_of(c, *matmul.routing->weights))
                                         : std::vector<float>(experts_.size(), 1)) {}

  Blame blame() const {
    if (row_.has_nan()) return {"NaN", "a value from outside x or w took part; unused memory may hold NaN"};
    const Index choices = matmul_.routing->summed ? shape_.top_k : 1;
    std::vector<Blame> found;
    for (Index choice = row_.row * choices; choice < (row_.row + 1) * choices; ++choice) add_guesses(choice, found);
    if (found.empty()) return {};
    Blame first = found[0];
    for (const Blame& other : std::span(found).subspan(1).first(std::min<std::size_t>(found.size() - 1, 2)))
      first.text += "; or " + other.text;
    if (found.size() > 1 || shape_.n < kColumnsForACause) first.cause.clear();
    return first;
  }

 private:
  struct Term {
    Index x_row;
    Index expert;  // -1 for none.
    double weight;
  };

  double value_of(const Term& term, Index n) const {
    if (term.expert < 0) return 0;
    const float* x = &x_[term.x_row * shape_.k];
    return term.weight * std::inner_product(x, x + shape_.k, &w_[(term.expert * shape_.n + n) * shape_.k], 0.0);
  }

  bool fits_in_place_of(const Term& own, const Term& other) const {
    return std::ranges::all_of(std::views::iota(Index{0}, shape_.n), [&](Index n) {
      return row_.fits(n, row_.expected[n] - value_of(own, n) + value_of(other, n));
    });
  }

  void add_guesses(Index choice, std::vector<Blame>& found) const {
    const Term own{x_row_of(matmul_, choice), experts_[choice], weights_[choice]};
    const std::string name = fmt::format("choice {} of token {} ({})", choice % shape_.top_k, choice / shape_.top_k,
                                         own.expert < 0 ? "no expert" : fmt::format("expert {}", own.expert));
    const auto guess = [&](const Term& other, std::string cause, const std::string& text) {
      if (!fits_in_place_of(own, other)) return false;
      found.push_back({std::move(cause), name + " " + text});
      return true;
    };
    if (guess({own.x_row, -1, 0}, "missing choice", "is missing")) return;
    if (guess({own.x_row, own.expert, 1}, "unweighted choice", "was not weighted")) return;
    if (guess({own.x_row, own.expert, 2 * own.weight}, "repeated choice", "is counted twice")) return;
    for (Index expert = 0; expert < shape_.experts; ++expert)
      guess({own.x_row, expert, own.weight}, "foreign expert", fmt::format("went to expert {}", expert));
    for (Index x_row = 0; x_row < std::ssize(x_) / shape_.k; ++x_row)
      guess({x_row, own.expert, own.weight}, "foreign row", fmt::format("read row {} of x", x_row));
    for (Index other = 0; other < std::ssize(weights_); ++other) {
      if (guess({own.x_row, own.expert, weights_[other]}, "foreign weight",
                fmt::format("has the weight {:g}, not {:g}", weights_[other], own.weight)))
        return;
    }
  }

  const Matmul& matmul_;
  const WrongRow& row_;
  MatmulShape shape_;
  std::vector<Index> experts_;
  std::vector<float> x_, w_, weights_;
};

}  // namespace

Blame blame_routing(const ConsumerCase& c, const Matmul& matmul, const WrongRow& row) {
  return RoutedRow(c, matmul, row).blame();
}

}  // namespace tile_verify::consumer
