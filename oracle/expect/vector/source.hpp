// A case's buffers, held so that they are cheap to read.
#pragma once

#include <cstring>

#include "vector/layout.hpp"

namespace tile_verify::vectorised {

class Source {
 public:
  explicit Source(const Buffer& buffer);
  Source(Source&&) = default;  // A copy would point into the original.

  Index size() const { return size_; }

  // Whether the bytes from `first` up to `end` are in memory, at data() + first. Those past the size mean nothing.
  bool holds(Index first, Index end) const { return first >= 0 && end <= std::ssize(held_); }
  const std::uint8_t* data() const { return held_.data(); }

  // Copies what the buffer has of a range that may overhang either end.
  void read_overlap(Index first, std::span<std::uint8_t> into) const;

  // The `bits` bits from a bit that is a multiple of `bits`, inside the buffer.
  std::uint64_t field(Index bit, int bits) const {
    const Index byte = bit >> 3;
    std::uint64_t word = 0;
    if (holds(byte, byte + 8)) {
      std::memcpy(&word, data() + byte, 8);
    } else {
      word = word_at(byte);
    }
    return word >> (bit & 7) & ~std::uint64_t{0} >> (64 - bits);
  }

  Index integer(Type type, Index index) const {
    const int bits = bits_of(type);
    const std::uint64_t code = field(index * bits, bits);
    return is_unsigned(type) ? static_cast<Index>(code) : static_cast<Index>(code << (64 - bits)) >> (64 - bits);
  }

 private:
  std::uint64_t word_at(Index byte) const;

  const Buffer* buffer_;
  Index size_;
  Bytes copy_;
  std::span<const std::uint8_t> held_;
};

class Sources {
 public:
  explicit Sources(const Case& c) : sources_(c.buffers.begin(), c.buffers.end()) {}
  const Source& operator[](BufferId id) const { return sources_[static_cast<std::size_t>(id)]; }

 private:
  std::vector<Source> sources_;
};

// A constant or an index tensor.
class IndexReader {
 public:
  IndexReader(const Sources& sources, const Tensor& tensor)
      : source_(&sources[tensor.buffer]), type_(tensor.type), layout_(std::in_place, tensor) {}
  IndexReader(const Sources& sources, const IndexSource& index);

  Index at(const Coords& x) const { return layout_ ? source_->integer(type_, layout_->index_at(x)) : constant_; }

 private:
  Index constant_ = 0;
  const Source* source_ = nullptr;
  Type type_{};
  std::optional<DigitLayout> layout_;
};

}  // namespace tile_verify::vectorised
