// Draws the members of a family.
#pragma once

#include "families/template.hpp"

namespace tile_verify::family {

// It depends on the seed and the index alone.
Member draw_member(const Template& family, std::uint64_t seed, Index index);

// Throws Refused for a mistake in the file, and NothingToDraw if its preconditions reject nearly everything.
void require_drawable(const Template& family);

}  // namespace tile_verify::family
