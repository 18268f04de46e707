#include "generator/choices.hpp"

#include <bit>

namespace tile_verify {

std::uint64_t Choices::take_given(int bytes) {
  std::uint64_t word = 0;
  for (int i = 0; i < bytes && !bytes_->empty(); ++i) {
    word |= std::uint64_t{bytes_->front()} << (8 * i);
    bytes_ = bytes_->subspan(1);
  }
  return word;
}

Index Choices::below(Index count) {
  if (count <= 1) return 0;
  const auto options = static_cast<std::uint64_t>(count);
  // A fuzzer does best when one choice costs few bytes.
  return static_cast<Index>(take(static_cast<int>((std::bit_width(options - 1) + 7) / 8)) % options);
}

}  // namespace tile_verify
