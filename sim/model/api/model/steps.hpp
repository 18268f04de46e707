// The tiles that one worker takes at one level.
#pragma once

#include "model/box.hpp"
#include "model/launch.hpp"

namespace tile_verify::model {

// Tiles first, first + stride, ..., along one axis.
struct Run {
  Index first = 0;
  Index stride = 1;
  Index count = 1;
  Index tile = 0;  // The edge; 0 along an axis that goes down whole.
};

// All combinations of one run for each axis, the last axis fastest.
struct LevelSteps {
  PerAxis<Run> runs;

  Index count() const;
  // The origin of step i's tile, in the box at `origin`.
  Coords origin_of(Index i, Coords origin) const;
};

// Before `range`, for the box at `origin`, which lies in the space. Axes outside `subspace` go down whole.
LevelSteps steps_of(const Case& c, const Level& level, const Deals& deals, const Worker& worker, const Coords& origin,
                    AxisSet subspace = AxisSet::all());

// The origin of a worker's one tile on a level that spans the launch; none for a spare worker.
std::optional<Coords> spanning_tile(const Level& level, const Deals& deals, const LaunchShape& launch,
                                    const Worker& worker);

}  // namespace tile_verify::model
