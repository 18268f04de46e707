#include "vector/source.hpp"

#include <algorithm>

namespace tile_verify::vectorised {
namespace {

// A buffer this small is cheaper to copy whole, with room for wide loads at its end, than to ask piece by piece.
constexpr Index kCopiedBytes = 4096;
constexpr Index kCopyPadding = 128;

}  // namespace

Source::Source(const Buffer& buffer) : buffer_(&buffer), size_(buffer.size()) {
  if (size_ <= kCopiedBytes) {
    copy_.resize(static_cast<std::size_t>(size_ + kCopyPadding));
    read_overlap(0, copy_);
    held_ = copy_;
  } else if (const auto view = buffer.view()) {
    held_ = *view;
  }
}

void Source::read_overlap(Index first, std::span<std::uint8_t> into) const {
  const Index begin = std::max<Index>(first, 0);
  const Index end = std::min(first + std::ssize(into), size_);
  if (begin >= end) return;
  const std::span overlap(into.data() + (begin - first), static_cast<std::size_t>(end - begin));
  if (holds(begin, end)) {
    std::memcpy(overlap.data(), data() + begin, overlap.size());
  } else {
    buffer_->read(begin, overlap);
  }
}

std::uint64_t Source::word_at(Index byte) const {
  std::array<std::uint8_t, 8> bytes{};
  read_overlap(byte, bytes);
  return std::bit_cast<std::uint64_t>(bytes);
}

IndexReader::IndexReader(const Sources& sources, const IndexSource& index) {
  if (const auto* tensor = std::get_if<Tensor>(&index)) {
    *this = IndexReader(sources, *tensor);
  } else {
    constant_ = std::get<Index>(index);
  }
}

}  // namespace tile_verify::vectorised
