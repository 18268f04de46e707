// How much a search for a smaller failure may run. It counts work, not time, so that the result repeats.
#pragma once

#include <tile_verify/space.hpp>

namespace tile_verify::shrinker {

// A cost is roughly what running a case takes, in cells.
class Budget {
 public:
  static constexpr Index kCostOfARun = 1000;  // Besides its cells.

  explicit Budget(Index failing_cost) : left_(30'000'000 + 8 * failing_cost), best_cost_(failing_cost) {}

  // A slow case is first cut by big steps alone, and given up soon after they stop paying.
  bool is_slow() const { return best_cost_ > Index{1} << 16; }
  bool is_spent() const { return left_ <= 0 || (is_slow() && fruitless_ >= kFruitlessRuns * best_cost_); }

  void tried(Index cost) {
    left_ -= cost;
    fruitless_ += cost;
  }

  void kept(Index cost) {
    best_cost_ = cost;
    fruitless_ = 0;
  }

 private:
  static constexpr Index kFruitlessRuns = 4;

  Index left_;
  Index best_cost_;
  Index fruitless_ = 0;  // Since the last smaller failure.
};

}  // namespace tile_verify::shrinker
