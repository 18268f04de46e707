// A vector clock over every thread of a launch, as a tree that copies share.
#pragma once

#include "decode/program.hpp"

#include <memory>

namespace tile_verify::ptx {

// One count for the whole launch, which goes up at each synchronization.
using Time = std::uint32_t;

// A block's index in its grid. Those past the grid's last stand for asynchronous copiers.
using BlockId = std::uint32_t;

// For each thread, a time: the accesses that it made before then are known to have happened.
class Knowledge {
 public:
  Knowledge() = default;
  static Knowledge of_block(BlockId block, Time before);
  static Knowledge of_lanes(BlockId block, std::uint32_t warp, Mask lanes, Time before);

  explicit operator bool() const { return root_ != nullptr; }
  Knowledge& operator|=(const Knowledge& other);
  friend Knowledge operator|(Knowledge a, const Knowledge& b) { return a |= b; }

  // Those of these lanes whose accesses at that time are not known.
  Mask unknown(BlockId block, std::uint32_t warp, Mask lanes, Time time) const;

  struct Node;

 private:
  Knowledge(std::shared_ptr<const Node> of_one_block, BlockId block);

  std::shared_ptr<const Node> root_;
  int digits_ = 0;  // Of a block's number, in base 32: the levels of the tree above warps and lanes.
};

}  // namespace tile_verify::ptx
