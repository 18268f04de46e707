// Where things lie. Variables are far apart, so that an access outside one does not land in another.
#pragma once

#include "ptx/type.hpp"

namespace tile_verify::ptx {

// Local variables: one in each MiB, since their addresses must fit 32 bits.
inline constexpr int kSegmentShift = 20;
inline constexpr std::uint64_t kSegmentStart = 1 << 18;
inline constexpr std::uint64_t kLargestSegment = 1 << 19;

constexpr std::uint64_t segment_address(std::size_t index) { return (index << kSegmentShift) + kSegmentStart; }

// The low 18 bits of a shared address are the offset that ptxas gives, which alignment and descriptors depend on.
// Above them is a tag that names the variable. The bit between lets an address run off either end and keep its tag.
inline constexpr int kSharedTagShift = 19;
inline constexpr std::uint32_t kSharedTags = 32;
inline constexpr std::uint32_t kSharedBias = 1 << 18;
inline constexpr std::uint32_t kReservedSharedBytes = 1024;  // The driver's, before the first variable.

constexpr std::uint32_t shared_address(std::uint32_t tag, std::uint32_t offset) {
  return (tag << kSharedTagShift) + kSharedBias + offset;
}

// Above the tag is 0 for the block's own memory, or 1 plus a block's rank in its cluster.
inline constexpr int kRankShift = 24;

constexpr std::uint64_t in_rank(std::uint64_t address, std::optional<std::uint64_t> rank) {
  return (address & ~(std::uint64_t{0xFF} << kRankShift)) | (rank ? *rank + 1 : 0) << kRankShift;
}

// Each module has a TiB for its variables: the global ones in the lower half, and the constant ones in the upper.
inline constexpr std::uint64_t kFirstModule = std::uint64_t{1} << 60;
inline constexpr std::uint64_t kModuleBytes = std::uint64_t{1} << 40;

constexpr std::uint64_t module_address(std::uint32_t slot) { return kFirstModule + slot * kModuleBytes; }

// Generic addresses from here up are those of other state spaces.
inline constexpr std::uint64_t kFirstWindow = std::uint64_t{0x7F} << 56;
inline constexpr int kWindowShift = 52;

// What a cooperative launch's blocks meet in.
inline constexpr std::uint64_t kGridWorkspace = kFirstWindow + 0x1000;

// What cvta adds to an address of this space.
constexpr std::uint64_t window_of(StateSpace space) {
  if (space == StateSpace::Generic || space == StateSpace::Global || space == StateSpace::Const) return 0;
  return kFirstWindow + (static_cast<std::uint64_t>(space) << kWindowShift);
}

// Whether a generic address lies in this window, or just before it.
constexpr bool in_window(std::uint64_t address, StateSpace space) {
  if (space == StateSpace::Const) return address >> 60 == 1 && (address & kModuleBytes / 2) != 0;
  return (address - window_of(space) + (std::uint64_t{1} << (kWindowShift - 1))) >> kWindowShift == 0;
}

}  // namespace tile_verify::ptx
