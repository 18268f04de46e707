// One thread's access to any state space, with its checks of bounds and alignment.
#pragma once

#include "machine/warp.hpp"

namespace tile_verify::ptx {

// In shared or local memory, or else a generic address in global memory.
struct Place {
  StateSpace space = StateSpace::Global;
  std::uint64_t address = 0;

  Place operator+(std::uint64_t bytes) const { return {space, address + bytes}; }
};

inline Place place_of(StateSpace space, std::uint64_t address) {
  if (space == StateSpace::Shared || space == StateSpace::Local) return {space, address};
  if (space == StateSpace::Generic && address >= kFirstWindow) {
    for (const StateSpace window : {StateSpace::Shared, StateSpace::Local}) {
      if (in_window(address, window)) return {window, address - window_of(window)};
    }
  }
  return {StateSpace::Global, address + window_of(space)};
}

// Of an operation whose mode and `immediate` describe an address, with this value in its base register.
inline Place place_of(const Op& op, std::uint64_t base) {
  const std::uint64_t address = base + op.immediate;
  return place_of(op.mode.space, op.mode.narrow_address ? static_cast<std::uint32_t>(address) : address);
}

// `size` is a power of two. Bytes outside a buffer are suspect.
void read(Warp& warp, Actor actor, Place place, int size, Datum& into);
// Likewise, but of the first `wanted` bytes alone. The rest are zero.
void read_prefix(Warp& warp, Actor actor, Place place, int size, int wanted, Datum& into);
// Returns whether the access was sound. If not, nothing is written.
bool write(Warp& warp, Actor actor, Place place, int size, const Datum& datum, WriteKind kind = WriteKind::Plain);
// What an atomic finds. It counts as no read, since its write answers for both.
void read_for_update(Warp& warp, Actor actor, Place place, int size, Datum& into);

}  // namespace tile_verify::ptx
