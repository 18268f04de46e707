// The cases of `tile-verify check` with no file.
#pragma once

#include <tile_verify/case.hpp>

namespace tile_verify {

// The generator's, but for two fixed schedules: cases for the compile-time plans, and launches past 65,535 cubes.
Case default_case(std::uint64_t seed, Index index);

// Of a campaign apart, since a seed must draw the default cases that it always has. Each has lines for bulk copies.
Case bulk_case(std::uint64_t seed, Index index);

}  // namespace tile_verify
