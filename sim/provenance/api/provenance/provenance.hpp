// Where some bits came from, as a simulated GPU saw it. Plain data.
#pragma once

#include <tile_verify/result.hpp>

#include <bitset>

namespace tile_verify {

struct Provenance {
  using Lines = std::bitset<256>;  // Some of `sources`.

  // One instruction, with its values.
  struct Step {
    std::string text;    // Such as "mul.lo.s32(70000, 32768) = -2001207296, which wraps".
    std::string source;  // Such as "gather.cu:13".
    std::string with_source() const { return text + " at " + source; }
    bool operator==(const Step&) const = default;
  };

  // Up to 8 bytes of global memory that no kernel had written.
  struct Load {
    Access access;
    std::uint64_t value = 0;
    std::string source;
    std::uint64_t touched_bits = 0;    // Those that the result depends on at all.
    std::uint64_t used_bits = 0;       // Of those, the ones that do more than choose an address or an operand.
    bool counts = false;               // It is used, and not only times zero.
    std::vector<std::size_t> indices;  // Earlier loads, which its address was made from.
    std::optional<Step> wrap;          // A step of its address that lost bits.
    Lines address;                     // Those that its address was computed on.
    bool operator==(const Load&) const = default;
  };

  struct Store {
    ThreadId thread;
    std::string source;
    Lines address;
    bool operator==(const Store&) const = default;
  };

  // A load by one of the blocks behind the value, which reached nothing in the value's buffer, or was overwritten
  // there.
  struct DeadEnd {
    Access access;
    ThreadId thread;
    std::string source;
    std::string last_use;  // The line of the last result or global store that depends on it.
    bool operator==(const DeadEnd&) const = default;
  };

  struct Neighbour {
    Store store;
    Index offset = 0;  // In its buffer.
    bool operator==(const Neighbour&) const = default;
  };

  // The lines that decide whether some accesses of the run are made.
  struct Guard {
    std::string buffer;  // Empty for accesses that no thread made.
    bool is_of_stores = false;
    Lines lines;
    bool operator==(const Guard&) const = default;
  };

  std::optional<Store> store;        // None for an address, and for bytes that no kernel wrote.
  std::optional<Neighbour> nearest;  // For such bytes, the nearest of their buffer that one did write.
  std::vector<Load> loads;           // In the order made.
  std::vector<DeadEnd> dead_ends;
  bool is_constant = false;           // No load went into it. Then the steps are those of the last choice on its way.
  std::optional<Step> not_finite;     // The first step on the way that overflowed or made a NaN.
  std::vector<Step> last_steps;       // Of the arithmetic, and any that wrapped on the way to an address.
  bool has_more_steps = false;        // Before those.
  std::vector<std::string> sources;   // By file and line.
  Lines path;                         // Those that it passed through.
  Lines choices;                      // Those that chose among the operands or the branches on its path.
  Lines relays;                       // Those that said where in shared memory or scratch to fetch it from.
  std::vector<std::string> ordering;  // For an address, the lines of its kernel's barriers, fences and atomics.
  std::vector<std::string> partings;  // For a fault of no access: the last branches at which its warp split.
  std::vector<Guard> guards;          // For an address, its own access's alone.
  bool operator==(const Provenance&) const = default;
};

// A fault with an address to follow, or one that lanes which went another way may have caused.
inline bool is_traceable(const Fault& fault) {
  return fault.thread &&
         (fault.access || fault.kind == FaultKind::StuckBarrier || fault.kind == FaultKind::UninitializedRead);
}

}  // namespace tile_verify
