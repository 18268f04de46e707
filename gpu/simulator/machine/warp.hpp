// One warp: its registers, and the paths that its lanes have taken.
#pragma once

#include "machine/async/accumulators.hpp"
#include "machine/local_memory.hpp"
#include "machine/machine.hpp"
#include "machine/shared_memory.hpp"

namespace tile_verify::ptx {

class Block;

// Lanes that run together.
struct Path {
  std::uint32_t next = 0;  // An operation.
  Mask lanes = 0;
};

class Warp {
 public:
  Warp(Machine& running, Block& owner);

  Machine& machine;
  SharedMemory& shared;
  LocalMemory local;
  Views views;
  Accumulators accumulators;
  std::array<std::vector<Time>, kWarpSize> copy_groups;  // When each lane committed those that it has not waited for.

  void start(std::uint32_t index);
  // Until every lane has exited or waits, or the warp has had its turn.
  void run();
  bool can_run() const { return !ready_.empty(); }
  const std::vector<Path>& waiting() const { return waiting_; }
  void release();  // From a block's barrier.

  // A loop whose polls give the same digest twice running is waiting for another thread.
  void note_poll(std::uint64_t digest) { poll_ = (poll_ ^ poll_ >> 31 ^ digest) * 0x9E3779B97F4A7C15 | 1; }
  bool is_spinning() const { return is_spinning_; }  // Every path that can run was, in its last turn.
  Actor next_actor() const;
  std::uint64_t digest() const;  // Of its registers and paths.

  Block& block() const { return block_; }
  std::uint32_t index() const { return index_; }
  Mask live() const { return live_; }
  Actor actor(int lane, const Op& op) const { return {block_id_, index_ * kWarpSize + lane, op.site}; }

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
  void set_taint(Slot slot, int lane, Taint suspect);
  void clear_taint(Slot slot, Mask lanes) {
    if (is_tainted_) tainted_lanes_[index_of(slot)] &= ~lanes;
  }
  // Makes a fault of whatever is suspect in these lanes.
  void use(Slot slot, Mask lanes, Use how, const Op& op) {
    if (const Mask suspect = tainted_lanes(slot) & lanes) blame(slot, suspect, how, op);
  }

 private:
  static constexpr std::uint32_t kSpareRegisters = 8;  // After the program's own.

  static void follow_ready_paths(Warp& warp);
  void follow(Path path);
  bool step(const Op& op, Path& path);
  bool gives_way_before(const Op& op);
  void end_turn(Path path);
  bool branch(const Op& op, Path& path);
  Mask lanes_that_branch(const Op& op, Mask lanes);
  bool turn_is_over(const Op& op, Mask lanes);
  [[gnu::noinline]] void schedule(Path path);
  [[gnu::noinline]] void exit(Mask lanes);
  [[gnu::noinline]] void meet(Path path);
  void pass_warp_barrier(const Op& op, Mask lanes);
  Mask take_waiting(std::uint32_t op);
  bool meet_across_branches();
  void execute_as_one(std::span<const Path> paths);

  void execute(const Op& op, Mask lanes);
  void unset(Slot slot);
  [[gnu::noinline]] void propagate_taint(const Op& op, Mask touched);
  [[gnu::noinline]] void blame(Slot slot, Mask lanes, Use how, const Op& op);

  Block& block_;
  BlockId block_id_ = 0;
  std::uint32_t index_ = 0;
  Mask launched_ = 0;
  Mask live_ = 0;
  std::vector<Path> ready_;  // The earliest last: running it first lets the others be caught up with.
  std::vector<Path> waiting_;
  std::vector<Path> resting_;  // They have had their turn.
  std::uint64_t turn_start_ = 0;
  std::uint64_t poll_ = 0;
  std::uint64_t previous_poll_ = 0;
  bool is_spinning_ = false;
  bool has_stepped_ = false;    // That is all its turn, where warps run in step or give way.
  bool has_given_way_ = false;  // Before the strong access that is next.
  int times_given_way_ = 0;
  std::unique_ptr<Lanes[]> registers_;
  std::array<const Lanes*, 2> files_;
  bool is_tainted_ = false;  // Until something is, no operation looks at taint.
  std::vector<Mask> tainted_lanes_;
  std::vector<std::array<Taint, kWarpSize>> taints_;
};

}  // namespace tile_verify::ptx
