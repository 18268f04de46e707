// A buffer that is being written a code at a time. A large one costs only what is written.
#pragma once

#include <tile_verify/buffer.hpp>

#include <map>

namespace tile_verify::family {

class Canvas {
 public:
  // What is not written keeps the background's bytes.
  explicit Canvas(Buffer background);

  void put(Type type, Index index, std::uint32_t code) {
    const int bits = bits_of(type);
    const auto at = static_cast<std::size_t>((index * bits >> 3) - last_start_);
    if (at >= last_chunk_.size() || at + bits / 8 > last_chunk_.size()) return put_anywhere(bits, index, code);
    if (bits < 8) return put_field(last_chunk_[at], bits, index * bits & 7, code);
    for (int byte = 0; byte < bits / 8; ++byte) last_chunk_[at + byte] = static_cast<std::uint8_t>(code >> 8 * byte);
  }

  Buffer finish() &&;

 private:
  static void put_field(std::uint8_t& byte, int bits, Index position, std::uint32_t code) {
    const unsigned mask = ((1U << bits) - 1) << position;
    byte = static_cast<std::uint8_t>((byte & ~mask) | (code << position & mask));
  }

  void put_anywhere(int bits, Index index, std::uint32_t code);
  std::uint8_t& byte_at(Index offset);

  Buffer background_;
  Index size_;
  Index chunk_bytes_;
  std::map<Index, Bytes> chunks_;  // By their first byte.
  Index last_start_ = 0;
  std::span<std::uint8_t> last_chunk_;
};

}  // namespace tile_verify::family
