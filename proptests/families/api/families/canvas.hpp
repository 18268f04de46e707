// A buffer that is being written a code at a time. A large one costs only what is written.
#pragma once

#include <tile_verify/buffer.hpp>

#include <map>

namespace tile_verify::family {

class Canvas {
 public:
  // What is not written keeps the background's bytes.
  explicit Canvas(Buffer background);

  void put(Type type, Index index, std::uint32_t code);
  Buffer finish() &&;

 private:
  std::uint8_t& byte_at(Index offset);

  Buffer background_;
  Index size_;
  Index chunk_bytes_;
  std::map<Index, Bytes> chunks_;  // By their first byte.
  Index last_start_ = 0;
  std::span<std::uint8_t> last_chunk_;
};

}  // namespace tile_verify::family
