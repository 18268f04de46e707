// Sets of bytes, with a bit for each.
#pragma once

#include "ptx/type.hpp"

#include <algorithm>
#include <array>

namespace tile_verify::ptx {

inline constexpr std::uint64_t kBytesAWord = 64;

// An aligned access lies in one word of a set.
constexpr std::uint64_t bits_of_access(std::uint64_t offset, int size) {
  return ((std::uint64_t{1} << size) - 1) << offset % kBytesAWord;
}

// Calls `action` with each word of the range, and the range's bits in it.
template <class Action>
[[gnu::always_inline]] inline void for_words(std::uint64_t begin, std::uint64_t end, const Action& action) {
  if (begin >= end) return;
  const std::uint64_t last = (end - 1) / kBytesAWord;
  std::uint64_t bits = ~std::uint64_t{0} << begin % kBytesAWord;
  for (std::uint64_t word = begin / kBytesAWord; word < last; ++word, bits = ~std::uint64_t{0}) action(word, bits);
  action(last, bits & ~std::uint64_t{0} >> (kBytesAWord - 1 - (end - 1) % kBytesAWord));
}

template <class Words>
struct ByteSet : Words {
  bool has(std::uint64_t byte) const { return ((*this)[byte / kBytesAWord] >> byte % kBytesAWord & 1) != 0; }
  bool any() const {
    return std::ranges::any_of(*this, [](std::uint64_t word) { return word != 0; });
  }
  bool any_in(std::uint64_t begin, std::uint64_t end) const {
    std::uint64_t found = 0;
    for_words(begin, end, [&](std::uint64_t word, std::uint64_t bits) { found |= (*this)[word] & bits; });
    return found != 0;
  }
  bool meets(const ByteSet& other) const {
    return !std::ranges::equal(*this, other, [](std::uint64_t a, std::uint64_t b) { return (a & b) == 0; });
  }
  void add(std::uint64_t begin, std::uint64_t end) {
    for_words(begin, end, [&](std::uint64_t word, std::uint64_t bits) { (*this)[word] |= bits; });
  }
  void remove(std::uint64_t begin, std::uint64_t end) {
    for_words(begin, end, [&](std::uint64_t word, std::uint64_t bits) { (*this)[word] &= ~bits; });
  }
  void add(const ByteSet& other) {
    for (std::size_t word = 0; word < this->size(); ++word) (*this)[word] |= other[word];
  }
  void remove(const ByteSet& other) {
    for (std::size_t word = 0; word < this->size(); ++word) (*this)[word] &= ~other[word];
  }
};

inline constexpr std::uint64_t kPageBytes = 4096;

using PageSet = ByteSet<std::array<std::uint64_t, kPageBytes / kBytesAWord>>;

}  // namespace tile_verify::ptx
