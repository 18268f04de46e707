// What a tensor map's fields mean.
#pragma once

#include "ptx/type.hpp"
#include "simulator/tensor_map.hpp"

namespace tile_verify::ptx {

using simulator::TensorMap;

std::optional<Type> element_type_of(const TensorMap& map);  // None for packed types of under a byte.
bool flushes_subnormals(const TensorMap& map);
constexpr std::uint32_t swizzle_bytes_of(const TensorMap& map) { return 16U << map.swizzle; }

// The rule that it breaks, or nothing.
std::string_view flaw_of(const TensorMap& map);

// Shared memory's 16-byte pieces trade places within each `span` bytes, by the address's bits from 7 up.
constexpr std::uint64_t swizzled(std::uint64_t address, std::uint32_t span) {
  return address ^ (address >> 3 & (span - 16));
}

}  // namespace tile_verify::ptx
