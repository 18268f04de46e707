// A tensor map. Its 128 bytes are opaque to programs, so these are the simulator's own.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace tile_verify::simulator {

// Its fields hold what tensormap.replace is given.
struct TensorMap {
  static constexpr int kMostAxes = 5;

  std::uint64_t address = 0;
  std::uint64_t unused = 0;  // CUTLASS and Triton clear a bit here, to work round some drivers.
  std::array<std::uint64_t, kMostAxes - 1> strides{};  // In bytes, from the second axis.
  std::array<std::uint32_t, kMostAxes> extents{};      // 0 stands for 2^32.
  std::array<std::uint32_t, kMostAxes> box{};
  std::array<std::uint8_t, kMostAxes> steps{};
  std::uint8_t last_axis = 0;
  std::uint8_t element_type = 0;
  std::uint8_t interleave = 0;
  std::uint8_t swizzle = 0;
  std::uint8_t swizzle_atomicity = 0;
  std::uint8_t fills_with_nan = 0;
  std::array<std::uint8_t, 29> padding{};
};

static_assert(sizeof(TensorMap) == 128);

// The arguments of cuTensorMapEncodeTiled, with the driver's numbers for its enumerations.
struct TiledTensor {
  std::uint32_t data_type = 0;
  std::uint32_t rank = 0;
  std::uint64_t address = 0;
  const std::uint64_t* extents = nullptr;
  const std::uint64_t* strides = nullptr;  // One fewer than the rank.
  const std::uint32_t* box = nullptr;
  const std::uint32_t* steps = nullptr;
  std::uint32_t interleave = 0;
  std::uint32_t swizzle = 0;
  std::uint32_t fill = 0;
};

// None where the driver would refuse it.
std::optional<TensorMap> tiled_tensor_map(const TiledTensor& tensor);

}  // namespace tile_verify::simulator
