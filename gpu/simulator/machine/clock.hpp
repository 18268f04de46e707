// Which accesses a barrier has ordered. Races follow from this alone, never from the order in which warps ran.
#pragma once

#include "simulator/decode/program.hpp"

#include <memory>

namespace tile_verify::ptx {

// A thread of the running block, at an instruction.
struct Actor {
  std::uint32_t thread = 0;
  std::uint32_t site = 0;
};

using Time = std::uint32_t;  // Advances at each block's start and at each barrier.

// An access, as memory remembers it.
struct Stamp {
  Time time = 0;  // 0: there was none.
  std::uint32_t site : kSiteBits = 0;
  std::uint32_t thread : 10 = 0;
  std::uint32_t atomic : 1 = 0;
  std::uint32_t overwritten : 1 = 0;  // Its value is no longer there.

  explicit operator bool() const { return time != 0; }
  std::uint32_t warp() const { return thread / kWarpSize; }
};

// For each warp of a block, or lane of a warp: its accesses before this time are known to have happened.
using Knowledge = std::array<Time, kWarpSize>;

class Clock {
 public:
  Stamp stamp(Actor actor, bool atomic = false) const { return {now_, actor.site, actor.thread, atomic, false}; }
  bool in_this_block(Stamp stamp) const { return stamp.time >= block_start_; }
  std::uint64_t block_of(Stamp stamp) const;  // Counted in the order of launch.

  // For shared memory, where earlier blocks do not matter.
  bool unordered(Stamp earlier, std::uint32_t thread) const {
    return earlier.time >= known_to_all_ && earlier.thread != thread && !known(earlier, thread);
  }
  bool unordered_in_grid(Stamp earlier, std::uint32_t thread) const {
    return earlier && (!in_this_block(earlier) || unordered(earlier, thread));
  }

  void start_block();
  void synchronize_block() { known_to_all_ = tick(); }
  void synchronize_warp(std::uint32_t warp) { warps_[warp][warp] = tick(); }
  void synchronize_lanes(std::uint32_t warp, Mask lanes);
  // A barrier among some of the warps gathers what each knows, and tells those that waited.
  void publish(std::uint32_t warp, Knowledge& barrier);
  void learn(std::uint32_t warp, const Knowledge& barrier);

 private:
  Time tick();
  bool known(Stamp earlier, std::uint32_t thread) const {
    const std::uint32_t warp = thread / kWarpSize;
    if (earlier.time < warps_[warp][earlier.warp()]) return true;
    return earlier.warp() == warp && !lanes_.empty() && earlier.time < lanes_[thread][earlier.thread % kWarpSize];
  }

  Time now_ = 0;
  Time known_to_all_ = 0;
  Time block_start_ = 0;
  std::vector<Time> block_starts_;
  std::array<Knowledge, kWarpSize> warps_{};
  std::vector<Knowledge> lanes_;  // For each thread, once part of a warp has synchronized.
};

}  // namespace tile_verify::ptx
