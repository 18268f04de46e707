// The cases of `tile-verify check` with no file.
#pragma once

#include <tile_verify/case.hpp>

namespace tile_verify {

// The generator's, but for two fixed schedules: cases for the compile-time plans, and launches past 65,535 cubes.
Case default_case(std::uint64_t seed, Index index);

}  // namespace tile_verify
