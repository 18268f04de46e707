// Where things lie. Variables are far apart, so that an access outside one does not land in another.
#pragma once

#include "ptx/type.hpp"

namespace tile_verify::ptx {

// Shared, local and constant variables: one in each MiB, since their addresses must fit 32 bits.
inline constexpr int kSegmentShift = 20;
inline constexpr std::uint64_t kSegmentStart = 1 << 18;
inline constexpr std::uint64_t kLargestSegment = 1 << 19;

constexpr std::uint64_t segment_address(std::size_t index) { return (index << kSegmentShift) + kSegmentStart; }

// Generic addresses from here up belong to the executor.
inline constexpr std::uint64_t kFirstWindow = std::uint64_t{0x7F} << 56;
inline constexpr int kWindowShift = 52;

// What cvta adds to an address of this space.
constexpr std::uint64_t window_of(StateSpace space) {
  if (space == StateSpace::Generic || space == StateSpace::Global) return 0;
  return kFirstWindow + (static_cast<std::uint64_t>(space) << kWindowShift);
}

// Whether a generic address lies in this window, or just before it.
constexpr bool in_window(std::uint64_t address, StateSpace space) {
  return (address - window_of(space) + (std::uint64_t{1} << (kWindowShift - 1))) >> kWindowShift == 0;
}

constexpr std::uint64_t global_variable_address(std::size_t index) { return kFirstWindow + ((index + 1) << 36); }
constexpr std::size_t global_variable_index(std::uint64_t address) { return ((address - kFirstWindow) >> 36) - 1; }

// For buffers of up to 1 TiB. They are 256-byte aligned and no more, and no power of two leads from one into another.
constexpr std::uint64_t buffer_address(std::size_t index) { return (index + 1) * 0x4B3D'0000'0200 + 0x100; }

}  // namespace tile_verify::ptx
