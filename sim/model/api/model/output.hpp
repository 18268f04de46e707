// A case's whole output, a cell at a time.
#pragma once

#include <tile_verify/case.hpp>

namespace tile_verify::model {

Bytes output_of(const Case& c);

struct ByteRange {
  Index begin = 0;
  Index end = 0;
};

// The bytes of the output that cells land on: rising, and joined where they touch.
std::vector<ByteRange> landing_ranges(const Case& c);

std::uint32_t element_at(std::span<const std::uint8_t> output, int element_bytes, Index element);

}  // namespace tile_verify::model
