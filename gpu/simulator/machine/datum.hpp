// The bytes of one thread's access, on their way between memory and registers.
#pragma once

#include "machine/findings.hpp"

#include <cstring>

namespace tile_verify::ptx {

static_assert(std::endian::native == std::endian::little, "memory is copied to and from registers as it lies");

struct Datum {
  std::array<std::uint8_t, kWidestAccess> bytes;
  std::array<std::uint8_t, kWidestAccess> suspect_bits;  // These two only of the bytes in `tainted`.
  std::array<Origin, kWidestAccess> origins;
  std::uint32_t tainted = 0;

  bool is_tainted(int byte) const { return (tainted >> byte & 1) != 0; }
  Taint taint_of(int byte) const { return is_tainted(byte) ? Taint{suspect_bits[byte], origins[byte]} : Taint{}; }

  void taint(int byte, Taint suspect) {
    if (static_cast<std::uint8_t>(suspect.bits) == 0) return;
    tainted |= std::uint32_t{1} << byte;
    suspect_bits[byte] = static_cast<std::uint8_t>(suspect.bits);
    origins[byte] = suspect.origin;
  }

  // Bits that hold no value read as what the run chooses, so that it repeats exactly.
  void make_unknown(int byte, Taint suspect, std::uint64_t garbage) {
    bytes[byte] = static_cast<std::uint8_t>((bytes[byte] & ~suspect.bits) | (garbage & suspect.bits));
    taint(byte, suspect);
  }

  std::uint64_t value(int first, int count) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[first], count);
    return bits;
  }

  Taint taint_of(int first, int count, Findings& findings) const {
    Taint taint;
    for (int i = 0; i < count && tainted != 0; ++i) {
      const Taint part = taint_of(first + i);
      taint = {taint.bits | part.bits << 8 * i, findings.merge(taint.origin, part.origin)};
    }
    return taint;
  }

  [[gnu::always_inline]] void set(int first, int count, std::uint64_t bits, Taint suspect) {
    std::memcpy(&bytes[first], &bits, count);
    for (int i = 0; i < count && suspect.bits != 0; ++i) taint(first + i, {suspect.bits >> 8 * i, suspect.origin});
  }
};

using Offsets = std::array<std::uint32_t, kWarpSize>;

// One thread's access, once it is known to be aligned and inside its buffer.
struct Location {
  Spot spot;
  std::uint64_t at = 0;  // In a block's or a thread's bytes, or else a global address.
};

// How an access is made.
struct Manner {
  Order order;
  bool is_update = false;  // Half of an atomic. Its write answers for both halves.
  std::optional<BlockId> copier;
};

// For an access of 1, 2, 4, 8, 16 or 32 bytes, without the cost of a call.
template <class Action>
[[gnu::always_inline]] inline auto with_fixed_size(int size, const Action& action) {
  switch (size) {
    case 1: return action(std::integral_constant<int, 1>{});
    case 2: return action(std::integral_constant<int, 2>{});
    case 4: return action(std::integral_constant<int, 4>{});
    case 8: return action(std::integral_constant<int, 8>{});
    case 16: return action(std::integral_constant<int, 16>{});
    default: return action(std::integral_constant<int, kWidestAccess>{});
  }
}

[[gnu::always_inline]] inline void copy_access(std::uint8_t* to, const std::uint8_t* from, int size) {
  with_fixed_size(size, [&](auto bytes) { std::memcpy(to, from, bytes); });
}

}  // namespace tile_verify::ptx
