// A source of choices: a seed, or a fuzzer's bytes. The same on every platform.
#pragma once

#include <tile_verify/space.hpp>

#include <initializer_list>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace tile_verify {

// Draw at most once in an expression: C++ leaves the order of operands and arguments to the compiler.
class Choices {
 public:
  // Those of case `index` of a seed.
  Choices(std::uint64_t seed, Index index) : state_(scramble(scramble(seed + 1) + static_cast<std::uint64_t>(index))) {}
  // Once the bytes run out, every choice is the first.
  explicit Choices(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  std::uint64_t bits() { return take(8); }
  // From 0 to count - 1.
  Index below(Index count);
  // Inclusive.
  Index between(Index least, Index most) { return least + below(most - least + 1); }
  bool chance(int percent) { return below(100) >= 100 - percent; }

  template <class T>
  T one_of(std::initializer_list<T> options) {
    return options.begin()[below(std::ssize(options))];
  }

  template <class Range>
  auto element_of(const Range& options) {
    return options[static_cast<std::size_t>(below(std::ssize(options)))];
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (Index i = 0; i + 1 < std::ssize(items); ++i)
      std::iter_swap(items.begin() + i, items.begin() + between(i, std::ssize(items) - 1));
  }

 private:
  // MurmurHash3's finalizer.
  static std::uint64_t scramble(std::uint64_t z) {
    z = (z ^ z >> 33) * 0xFF51AFD7ED558CCD;
    z = (z ^ z >> 33) * 0xC4CEB9FE1A85EC53;
    return z ^ z >> 33;
  }

  // Inline, since a family draws once for each code of its data.
  std::uint64_t take(int bytes) { return bytes_ ? take_given(bytes) : scramble(state_ += 0x9E3779B97F4A7C15); }
  std::uint64_t take_given(int bytes);

  std::uint64_t state_ = 0;
  std::optional<std::span<const std::uint8_t>> bytes_;
};

}  // namespace tile_verify
