// How messages name a cell and a worker.
#pragma once

#include <tile_verify/result.hpp>

#include <string>

namespace tile_verify::model {

// "b=0, s=2, d=0"
std::string cell_text(const Space& space, const Coords& x);

// "cube (1, 0, 0) plane 2 unit 0"
std::string worker_text(const Worker& worker);

// "2 x 1 x 1 cubes of 32 units by 4 planes"
std::string launch_text(const LaunchShape& launch);

}  // namespace tile_verify::model
