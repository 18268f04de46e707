// The generator, over any source of choices.
#pragma once

#include <tile_verify/generate.hpp>

#include "generator/choices.hpp"

namespace tile_verify {

Case generate_case(Choices& choices, const Constraints& constraints = {});

}  // namespace tile_verify
