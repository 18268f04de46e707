// What the wrong cells have in common.
#pragma once

#include <string>

#include "values/evidence.hpp"

namespace tile_verify::diagnosis {

// "every cell with s % 32 in 16-31; all masked". The evidence has a wrong element.
std::string pattern_text(const Evidence& evidence);

}  // namespace tile_verify::diagnosis
