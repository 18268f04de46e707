// Gives the buffers that have a role their sizes and their contents.
#pragma once

#include "consumer_file.hpp"
#include "probes/recipe.hpp"

namespace tile_verify::probes {

// A valid case. Throws Refused.
ConsumerCase fill_outline(Outline outline, const family::Filling& filling, Recipe recipe);

}  // namespace tile_verify::probes
