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

// Lanes' addresses, for an operation whose first source is their base. False unless all are in shared memory.
inline bool shared_addresses(const Warp& warp, const Op& op, WarpAccess& access) {
  const Lanes& bases = warp[op.source(0)];
  const std::uint64_t first = bases[first_lane(access.lanes)];
  const Place place = place_of(op, first);
  if (place.space != StateSpace::Shared) return false;
  std::uint64_t differences = 0;
  for_lanes(access.lanes, [&](int lane) {
    const std::uint64_t address = bases[lane] + op.immediate;
    access.at[lane] = static_cast<std::uint32_t>(address);
    differences |= address ^ (first + op.immediate);
  });
  return op.mode.narrow_address || (differences | place.address) >> 32 == 0;
}

// The block whose memory a shared address names. One that names none is stray in the warp's own.
Block& owner_of(const Warp& warp, std::uint64_t address);

// `size` is a power of two. Bytes outside a buffer are suspect.
void read(Warp& warp, Actor actor, Place place, int size, Datum& into, const Manner& manner = {});
// Likewise, but of the first `wanted` bytes alone. The rest are zero.
void read_prefix(Warp& warp, Actor actor, Place place, int size, int wanted, Datum& into);
// Returns whether the access was sound. If not, nothing is written.
bool write(Warp& warp, Actor actor, Place place, int size, const Datum& datum, const Manner& manner = {});
Spot spot_of(Warp& warp, Place place, int size);

}  // namespace tile_verify::ptx
