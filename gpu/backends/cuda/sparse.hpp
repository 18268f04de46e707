// Which part of a very large buffer the launches touch, found by running the same PTX on the CPU first.
#pragma once

#include "job.hpp"
#include "ptx_backend/simulate.hpp"

namespace tile_verify::cuda {

// Sets `touched` for each area that is far larger than the job's dense outputs. Where the CPU cannot tell, it sets
// none and says why.
std::optional<std::string> find_touched(Job& job, const backends::Simulation& simulation);

}  // namespace tile_verify::cuda
