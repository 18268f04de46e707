// The state of a launch, and of one warp in it.
#pragma once

#include "machine/memories.hpp"

namespace tile_verify::ptx {

struct Machine {
  Machine(const Program& decoded, const Launch& launched);

  const Program& program;
  const Launch& launch;
  Clock clock;
  Findings findings;
  GlobalMemory global;
  SharedMemory shared;
  Dim3 block{};
  std::vector<Dim3> threads;  // The position of each in its block.
  std::uint64_t warp_instructions = 0;
  std::uint64_t thread_instructions = 0;
  std::uint64_t step_deadline = 0;  // In warp instructions.
  std::vector<std::uint64_t> site_counts;
  std::vector<bool> remarked;
};

// Lanes that run together.
struct Path {
  std::uint32_t next = 0;  // An operation.
  Mask lanes = 0;
};

// A cp.async that its thread has not waited for.
struct AsyncCopy {
  SegmentLocation target;
  Actor copier;
  std::uint32_t group = 0;
};

class Warp {
 public:
  explicit Warp(Machine& running);

  Machine& machine;
  LocalMemory local;
  std::vector<AsyncCopy> copies;
  std::array<std::uint32_t, kWarpSize> committed_groups{};

  void start(std::uint32_t index);
  // Until every lane has exited or waits, or the warp has had its turn.
  void run();
  bool can_run() const { return !ready_.empty(); }
  const std::vector<Path>& waiting() const { return waiting_; }
  void release();  // From a block's barrier.

  std::uint32_t index() const { return index_; }
  Mask live() const { return live_; }
  Actor actor(int lane, const Op& op) const { return {index_ * kWarpSize + lane, op.site}; }

  const Lanes& operator[](Slot slot) const { return files_[is_constant(slot) ? 1 : 0][index_of(slot)]; }
  Lanes& writable(Slot slot) { return registers_[index_of(slot)]; }

  Mask tainted_lanes(Slot slot) const { return is_tainted_ && !is_constant(slot) ? tainted_lanes_[index_of(slot)] : 0; }
  Mask tainted_sources(const Op& op) const {
    if (!is_tainted_) return 0;
    Mask lanes = 0;
    for (const Slot source : op.sources()) lanes |= tainted_lanes(source);
    return lanes;
  }
  Taint taint(Slot slot, int lane) const {
    return (tainted_lanes(slot) & lane_bit(lane)) != 0 ? taints_[index_of(slot)][lane] : Taint{};
  }
  void put(Slot slot, int lane, std::uint64_t value, Taint suspect = {}) {
    writable(slot)[lane] = value;
    if (is_tainted_ || suspect.bits != 0) set_taint(slot, lane, suspect);
  }
  void clear_taint(Slot slot, Mask lanes) {
    if (is_tainted_) tainted_lanes_[index_of(slot)] &= ~lanes;
  }
  // Makes a fault of whatever is suspect in these lanes.
  void use(Slot slot, Mask lanes, Use how, const Op& op) {
    if (const Mask suspect = tainted_lanes(slot) & lanes) blame(slot, suspect, how, op);
  }

 private:
  void follow(Path path);
  bool step(const Op& op, Path& path);
  bool branch(const Op& op, Path& path);
  Mask lanes_that_branch(const Op& op, Mask lanes);
  bool turn_is_over(const Op& op, Mask lanes);
  void schedule(Path path);
  void exit(Mask lanes);
  void meet(Path path);
  void pass_warp_barrier(const Op& op, Mask lanes);
  Mask take_waiting(std::uint32_t op);

  void set_taint(Slot slot, int lane, Taint suspect);
  void propagate_taint(const Op& op, Mask touched);
  void blame(Slot slot, Mask lanes, Use how, const Op& op);

  std::uint32_t index_ = 0;
  Mask live_ = 0;
  std::vector<Path> ready_;  // The earliest last: running it first lets the others be caught up with.
  std::vector<Path> waiting_;
  std::vector<Path> resting_;  // They have had their turn.
  std::uint64_t turn_deadline_ = 0;
  std::unique_ptr<Lanes[]> registers_;
  std::array<const Lanes*, 2> files_;
  bool is_tainted_ = false;  // Until something is, no operation looks at taint.
  std::vector<Mask> tainted_lanes_;
  std::vector<std::array<Taint, kWarpSize>> taints_;
};

}  // namespace tile_verify::ptx
