// Bytes that a kernel changed, and that no cell or group writes.
#pragma once

#include "encoding/outputs.hpp"

namespace tile_verify::encoding {

struct StrayByte {
  BufferId buffer{};
  Index offset = 0;
  std::uint8_t value = 0;
};

// The first few, rising in each output.
std::vector<StrayByte> stray_bytes(const Encoding& encoding, const Pieces& got);

}  // namespace tile_verify::encoding
