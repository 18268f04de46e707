// Which conversion a tensor's codes take, and its table if it needs one.
#pragma once

#include "expect/vector/kernels.hpp"
#include "vector/source.hpp"

namespace tile_verify::vectorised {

Conversion conversion_of(const Encoded& encoded);

// Of 16 or 256 values, or empty, as the conversion needs.
std::vector<float> table_of(const Encoded& encoded, const Sources& sources);

}  // namespace tile_verify::vectorised
