// Runs the warps of one block in turn, and holds its shared memory and barriers.
#pragma once

#include "machine/async/asynchrony.hpp"
#include "machine/warp.hpp"

namespace tile_verify::ptx {

class Cluster;

class Block {
 public:
  Block(Machine& machine, Cluster& its_cluster, std::uint32_t its_rank)
      : cluster(its_cluster), rank(its_rank), shared(machine, its_rank), machine_(machine) {}

  Cluster& cluster;
  const std::uint32_t rank;
  BlockOrder order;
  Dim3 position{};
  bool gives_way = false;  // To other blocks.
  SharedMemory shared;
  Asynchrony async;

  void start(BlockId id);
  // Until it ends, waits for another block, or has had its turn.
  enum class Outcome : std::uint8_t { Ended, Spinning, GivingWay, Busy };
  Outcome run();

  BlockId copier();  // What its cp.async copies are made by.
  Mask live_lanes(std::uint32_t warp) const;
  const Knowledge& known_at_exit() const { return departed_.knows; }
  std::uint64_t digest() const;
  Actor a_runnable_thread() const { return warps_[first_lane(runnable_)]->next_actor(); }
  [[noreturn, gnu::noinline]] void overrun(Actor looper);

 private:
  struct Barrier {
    Mask arrived = 0;  // Warps.
    Mask waiting = 0;
    std::uint32_t arrivals = 0;
    std::uint32_t expected = 0;  // In warps; 0 for all.
    std::uint32_t votes = 0;
    std::uint32_t votes_for = 0;
    Actor first;  // To arrive.
    View brought;
    std::array<Time, kWarpSize> times{};  // Of the arrivals.
  };

  // The last time that a barrier completed without the whole block.
  struct Phase {
    Mask arrived = 0;
    Mask waited = 0;
    Actor first;
    std::array<Time, kWarpSize> times{};
  };

  bool take_turn(int index);
  void retire(int index);

  // The rest is in barriers.cpp.
  void arrive(Warp& warp);
  std::uint32_t barrier_number(Warp& warp);
  void check_arrival(const Warp& warp, std::uint32_t number, std::uint32_t expected);
  void complete_if_due(std::uint32_t number);
  void synchronize_all();
  [[noreturn]] void report_deadlock();
  [[noreturn]] void stuck(const Warp& warp, const std::string& cause);
  const Op& op_of(Path path) const { return machine_.program.ops[path.next]; }

  static constexpr std::size_t kBarriers = 16;

  Machine& machine_;
  std::array<std::unique_ptr<Warp>, kWarpSize> warps_;
  std::vector<std::unique_ptr<Warp>> spare_;  // A kernel without barriers needs one warp's registers in all.
  std::array<Barrier, kBarriers> barriers_;
  std::array<Phase, kBarriers> phases_;
  Mask open_barriers_ = 0;
  Mask counted_barriers_ = 0;  // Those that have a phase.
  View departed_;              // Of the warps that have exited.
  std::optional<BlockId> copier_;
  std::uint64_t steps_ = 0;
  Mask all_ = 0;  // Sets of warps.
  Mask live_ = 0;
  Mask runnable_ = 0;
};

}  // namespace tile_verify::ptx
