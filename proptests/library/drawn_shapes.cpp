#include "drawn_shapes.hpp"

#include <fmt/format.h>
#include <tile_verify/validate.hpp>

#include <algorithm>
#include <numeric>

#include "generator/choices.hpp"

namespace tile_verify {
namespace {

// Each number that was drawn, as its distance from the least that it could have been.
using Tape = std::vector<Index>;

constexpr Index kWidestRange = Index{1} << 62;

// Draws afresh from choices, or else plays a tape back. Either way it records what it gave.
class Recorder final : public Draw {
 public:
  explicit Recorder(const Choices& choices) : choices_(choices) {}
  explicit Recorder(Tape played) : played_(std::move(played)) {}

  Index between(Index least, Index most) override {
    Index range = 0;
    if (most < least || __builtin_sub_overflow(most, least, &range) || range > kWidestRange) {
      throw BadInput(fmt::format("between({}, {}): the range is empty, or wider than 2^62", least, most));
    }
    const Index wanted = choices_ ? fresh(least, range) : tape_.size() < played_.size() ? played_[tape_.size()] : 0;
    return least + tape_.emplace_back(std::clamp<Index>(wanted, 0, range));
  }

  const Tape& tape() const { return tape_; }

 private:
  Index fresh(Index least, Index range) {
    const Index any = choices_->between(0, range);
    if (range < 8 || choices_->chance(50)) return any;
    if (choices_->chance(30)) return choices_->one_of({Index{0}, range});
    const Index unit = Index{1} << choices_->between(2, 7);
    return any - (least + any) % unit + choices_->between(-1, 1);
  }

  std::optional<Choices> choices_;
  Tape played_;
  Tape tape_;
};

struct Drawn {
  Case c;
  Tape tape;
};

Drawn build(const Shapes& shapes, Recorder recorder) {
  Case c = shapes(recorder);
  validate(c);
  return {std::move(c), recorder.tape()};
}

bool is_smaller(const Drawn& a, const Drawn& b) {
  return std::forward_as_tuple(a.c.space.cells(), a.tape.size(), a.tape) <
         std::forward_as_tuple(b.c.space.cells(), b.tape.size(), b.tape);
}

}  // namespace

std::uint64_t Draw::seed() { return static_cast<std::uint64_t>(between(0, 1 << 20)); }

std::vector<std::int32_t> Draw::shuffled(Index count) {
  std::vector<std::int32_t> order(static_cast<std::size_t>(count));
  std::iota(order.begin(), order.end(), 0);
  // One number decides the whole order, so that the numbers after it keep their places as the count shrinks.
  if (const std::uint64_t key = seed(); key != 0) Choices(key, 0).shuffle(order);
  return order;
}

std::vector<std::int32_t> Draw::list(Index count, std::int32_t least, std::int32_t most) {
  std::vector<std::int32_t> numbers(static_cast<std::size_t>(count));
  for (std::int32_t& number : numbers) number = static_cast<std::int32_t>(between(least, most));
  return numbers;
}

Case DrawnShapes::draw(std::uint64_t seed, Index index) const {
  return build(shapes_, Recorder(Choices(seed, index))).c;
}

Shrunk DrawnShapes::shrink(std::uint64_t seed, Index index, const StillFails& still_fails) const {
  Drawn best = build(shapes_, Recorder(Choices(seed, index)));
  int attempts_left = 3000;
  const auto keeps_failing = [&](Tape tape) {
    if (--attempts_left < 0) return false;
    try {
      Drawn candidate = build(shapes_, Recorder(std::move(tape)));
      if (!is_smaller(candidate, best) || !still_fails(candidate.c)) return false;
      best = std::move(candidate);
      return true;
    } catch (const Refused&) {
      return false;
    }
  };
  // The boldest first. Dropping a later number too keeps the rest in place where this one counts a list.
  const auto lower = [&](std::size_t i) {
    for (Index step = best.tape[i]; step > 0; step /= 2) {
      Tape tape = best.tape;
      tape[i] -= step;
      if (keeps_failing(tape)) return true;
      for (std::size_t later = i + 1; step == 1 && later < std::min(tape.size(), i + 16); ++later) {
        Tape shorter = tape;
        shorter.erase(shorter.begin() + static_cast<std::ptrdiff_t>(later));
        if (keeps_failing(shorter)) return true;
      }
    }
    return false;
  };
  for (bool progress = true; progress;) {
    progress = false;
    for (std::size_t i = 0; i < best.tape.size(); ++i) {
      while (i < best.tape.size() && lower(i)) progress = true;
    }
  }
  return {std::move(best.c)};
}

}  // namespace tile_verify
