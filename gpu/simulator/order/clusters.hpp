// How a grid's blocks fall into clusters.
#pragma once

#include "order/knowledge.hpp"

namespace tile_verify::ptx {

struct Clusters {
  Dim3 grid{1, 1, 1};
  Dim3 shape{1, 1, 1};  // In blocks. It divides the grid.

  BlockId count() const { return static_cast<BlockId>(volume_of(grid) / volume_of(shape)); }
  bool are_single() const { return volume_of(shape) == 1; }

  BlockId cluster_of(BlockId block) const {
    if (are_single()) return block;
    BlockId cluster = 0;
    BlockId stride = 1;
    for (int axis = 0; axis < 3; ++axis) {
      cluster += block % grid[axis] / shape[axis] * stride;
      stride *= grid[axis] / shape[axis];
      block /= grid[axis];
    }
    return cluster;
  }

  BlockId block_of(BlockId cluster, std::uint32_t rank) const {
    if (are_single()) return cluster;
    BlockId block = 0;
    BlockId stride = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const std::uint32_t count = grid[axis] / shape[axis];
      block += (cluster % count * shape[axis] + rank % shape[axis]) * stride;
      stride *= grid[axis];
      cluster /= count;
      rank /= shape[axis];
    }
    return block;
  }
};

}  // namespace tile_verify::ptx
