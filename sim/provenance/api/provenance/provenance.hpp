// Where some bits came from, as a simulated GPU saw it. Plain data.
#pragma once

#include <tile_verify/result.hpp>

namespace tile_verify {

struct Provenance {
  // One instruction, with its values.
  struct Step {
    std::string text;    // Such as "mul.lo.s32(70000, 32768) = -2001207296, which wraps".
    std::string source;  // Such as "gather.cu:13".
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
    bool operator==(const Load&) const = default;
  };

  struct Store {
    ThreadId thread;
    std::string source;
    bool operator==(const Store&) const = default;
  };

  std::optional<Store> store;     // None for an address, and for bytes that no kernel wrote.
  std::vector<Load> loads;        // In the order made.
  std::vector<Step> last_steps;   // Of the arithmetic, and any that wrapped on the way to an address.
  bool has_more_steps = false;    // Before those.
  std::vector<std::string> path;  // The lines of source that it passed through, in order.
  bool operator==(const Provenance&) const = default;
};

}  // namespace tile_verify
