// Where a misread value came from, in words.
#pragma once

#include <string>

#include "values/misread.hpp"

namespace tile_verify::diagnosis {

// "the value is page 1's, from table[0, 0]". Empty where the cell's loads are the right ones.
std::string source_text(const Case& c, const Misread& misread, const Coords& x);

}  // namespace tile_verify::diagnosis
