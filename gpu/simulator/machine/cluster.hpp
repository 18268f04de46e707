// Blocks that run together, reach one another's shared memory, and have a barrier of their own. Most are one block.
#pragma once

#include "machine/block.hpp"

namespace tile_verify::ptx {

class Cluster {
 public:
  explicit Cluster(Machine& machine);

  void start(BlockId index);
  Block::Outcome run();

  std::uint32_t size() const { return static_cast<std::uint32_t>(members_.size()); }
  Block& block(std::uint32_t rank) { return *members_[rank].block; }

  // Its block must have started, and must not exit before it knows of the access. `maker` is a copier, or the thread's
  // block.
  void visit(const Block& host, Actor visitor, BlockId maker);

  void arrive(Warp& warp, const Op& op, Mask lanes, const View& brought);
  Mask depart(Warp& warp, Mask lanes);  // Those of the lanes that may.

  std::uint64_t digest() const;
  Actor a_runnable_thread() const { return members_[first_lane(running_)].block->a_runnable_thread(); }
  void report_waits() const;  // Ends the launch, if a warp's last poll of a barrier failed.

 private:
  struct Visit {
    Actor visitor;
    Time time = 0;
  };

  struct Member {
    std::unique_ptr<Block> block;
    std::array<Mask, kWarpSize> arrived{};  // Lanes, by warp.
    std::array<Mask, kWarpSize> released{};
    std::map<std::pair<BlockId, std::uint32_t>, Visit> visits;  // The last by each maker and thread.
  };

  void complete_if_due();
  void check_exits() const;

  Machine& machine_;
  std::vector<Member> members_;
  Mask running_ = 0;
  bool has_arrivals_ = false;
  bool has_met_ = false;
  View gathered_;
  View completed_;
};

}  // namespace tile_verify::ptx
