// The bytes of one thread's access, on their way between memory and registers.
#pragma once

#include "machine/findings.hpp"

#include <cstring>

namespace tile_verify::ptx {

static_assert(std::endian::native == std::endian::little, "memory is copied to and from registers as it lies");

struct Datum {
  std::array<std::uint8_t, kWidestAccess> bytes;
  std::array<Origin, kWidestAccess> origins;  // Only of the bytes in `tainted`.
  std::uint32_t tainted = 0;

  bool is_tainted(int byte) const { return (tainted >> byte & 1) != 0; }
  Origin origin_of(int byte) const { return is_tainted(byte) ? origins[byte] : Origin::None; }

  void taint(int byte, Origin origin) {
    if (origin == Origin::None) return;
    tainted |= std::uint32_t{1} << byte;
    origins[byte] = origin;
  }

  // Bytes that hold no value read as zero, so that a run repeats exactly.
  void make_unknown(int first, int count, Origin origin) {
    for (int i = first; i < first + count; ++i) {
      bytes[i] = 0;
      taint(i, origin);
    }
  }

  std::uint64_t value(int first, int count) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[first], count);
    return bits;
  }

  Taint taint_of(int first, int count, Findings& findings) const {
    Taint taint;
    for (int i = 0; i < count && tainted != 0; ++i) {
      if (!is_tainted(first + i)) continue;
      taint.bits |= std::uint64_t{0xFF} << 8 * i;
      if (i == 0 || origin_of(first + i - 1) != origins[first + i]) {
        taint.origin = findings.merge(taint.origin, origins[first + i]);
      }
    }
    return taint;
  }

  [[gnu::always_inline]] void set(int first, int count, std::uint64_t bits, Taint suspect) {
    std::memcpy(&bytes[first], &bits, count);
    for (int i = 0; i < count && suspect.bits != 0; ++i) {
      if ((suspect.bits >> 8 * i & 0xFF) != 0) taint(first + i, suspect.origin);
    }
  }
};

enum class WriteKind : std::uint8_t { Plain, Atomic, Async };

// Copies or compares 1, 2, 4, 8, 16 or 32 bytes, without the cost of a call.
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

[[gnu::always_inline]] inline bool accesses_differ(const std::uint8_t* a, const std::uint8_t* b, int size) {
  return with_fixed_size(size, [&](auto bytes) { return std::memcmp(a, b, bytes) != 0; });
}

}  // namespace tile_verify::ptx
