// How many tiles and workers each level has, and the launch that holds them.
#pragma once

#include <tile_verify/result.hpp>

#include <utility>
#include <vector>

namespace tile_verify::model {

struct Deal {
  const Cut* cut = nullptr;
  Index tiles = 1;
  Index workers = 1;         // 1 on a walk level, a shared level, or one that spans the launch.
  GridDim dim = GridDim::X;  // X on all but a cube level.
};

// The cuts of one level, in the level's order.
using Deals = std::vector<Deal>;

GridDim dim_of(const Level& level, std::size_t cut);
std::vector<Deals> deals_of(const Case& c);
Index workers_on(const Deals& deals, GridDim dim);

// Every leaf has these edges, even where it overhangs the space.
Coords leaf_edges(const Case& c);

// The grid of a level that spans the launch, folded where it passes 65,535 cubes.
std::array<Index, 3> folded_grid(Index cubes);

// Saturates where a case is too large to be valid.
LaunchShape launch_of(const Case& c);

// The narrowest scope among a level and those above it; never Scope::Walk.
Scope stage_owner(const Case& c, std::size_t level);

// The two positions of the i-th cube of an X by Y grid.
std::pair<Index, Index> swizzled(const std::optional<Order>& order, Index i, Index x_count, Index y_count);

}  // namespace tile_verify::model
