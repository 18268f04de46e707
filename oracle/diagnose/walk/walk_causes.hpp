// Why a launch has the wrong shape, or a walk the wrong visits.
#pragma once

#include "cause.hpp"
#include "walk/miswalk.hpp"

namespace tile_verify::diagnosis {

Suspects causes_of_launch(const Case& c, const LaunchShape& actual);

// The launch has the right shape.
Suspects causes_of_walk(const Case& c, std::span<const Visit> expected, const Recorded& actual);

// Whether the launch holds this worker only to fill a cube or a block of tiles.
bool is_spare(const Case& c, const Worker& worker);

}  // namespace tile_verify::diagnosis
