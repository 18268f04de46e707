// A launch's time, and the standing of its blocks.
#pragma once

#include "order/clusters.hpp"

namespace tile_verify::ptx {

// What an asynchronous agent does: cp.async, the copy engine's work, or the tensor cores'.
enum class Agent : std::uint8_t { Copy, BulkCopy, Product };

class Clock {
 public:
  explicit Clock(const Clusters& clusters)
      : clusters_(clusters), blocks_(static_cast<BlockId>(volume_of(clusters.grid))) {}

  Time now() const { return now_; }
  // Every access so far was made before the time that it returns.
  Time tick() {
    if (++now_ == 0) throw Unsupported("a launch that synchronizes over four billion times is not implemented");
    return now_;
  }

  // An asynchronous copy is no thread's own access: no barrier covers it until someone has waited for it.
  BlockId new_copier(BlockId owner, Agent agent = Agent::Copy) {
    owners_.push_back(owner);
    agents_.push_back(agent);
    return blocks_ + static_cast<BlockId>(owners_.size() - 1);
  }
  bool is_copier(BlockId block) const { return block >= blocks_; }
  BlockId owner_of(BlockId block) const { return is_copier(block) ? owners_[block - blocks_] : block; }
  std::optional<Agent> agent_of(BlockId block) const {
    return is_copier(block) ? std::optional(agents_[block - blocks_]) : std::nullopt;
  }

  // The threads that share a scope have one number here.
  BlockId group_of(BlockId block, Scope scope) const {
    return scope == Scope::Gpu ? 0 : scope == Scope::Cluster ? clusters_.cluster_of(owner_of(block)) : block;
  }

  // A silent block has ended, and released nothing: no access will ever come after one of its own.
  void mark_silent(BlockId block) {
    if (block >= silent_.size()) silent_.resize(block + std::size_t{1});
    silent_[block] = true;
  }
  bool is_silent(BlockId block) const { return block < silent_.size() && silent_[block]; }

 private:
  Clusters clusters_;
  BlockId blocks_;
  Time now_ = 0;
  std::vector<BlockId> owners_;
  std::vector<Agent> agents_;
  std::vector<bool> silent_;
};

// What happens before one thread's next access.
struct Viewpoint {
  BlockId block = 0;
  std::uint32_t warp = 0;
  Mask self = 0;
  Time block_floor = 0;  // That of the last barrier of its whole block.
  Time warp_floor = 0;
  const Knowledge* knows = nullptr;
  BlockId copier = 0;
  Time copies_done = 0;  // The thread has waited for those of its own copies that it made before then.

  // Those of some lanes whose accesses at that time do not.
  Mask unordered(BlockId their_block, std::uint32_t their_warp, Mask lanes, Time time) const {
    if (their_block == block) {
      if (time < block_floor) return 0;
      if (their_warp == warp) lanes = time < warp_floor ? 0 : lanes & ~self;
    } else if (time < copies_done && their_block == copier && their_warp == warp) {
      lanes &= ~self;
    }
    return lanes != 0 && knows ? knows->unknown(their_block, their_warp, lanes, time) : lanes;
  }
};

}  // namespace tile_verify::ptx
