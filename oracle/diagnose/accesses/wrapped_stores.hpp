// Stores that missed their cells by a whole turn of a 32-bit offset.
#pragma once

#include "cause.hpp"
#include "values/evidence.hpp"

namespace tile_verify::diagnosis {

// `bytes` count from the output's start. None unless each lies a multiple of 2^32 from a wrong cell.
Suspects causes_of_far_stores(const Evidence& evidence, std::span<const Index> bytes);

}  // namespace tile_verify::diagnosis
