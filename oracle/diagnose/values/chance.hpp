// How surprising an output is, in bits: what a hypothesis earns by predicting it.
#pragma once

#include "values/evidence.hpp"

namespace tile_verify::diagnosis {

// That some unrelated mistake would leave these very bits in a wrong cell. A 4-bit code earns at most 4 bits, and a
// value that fills its buffer next to none.
double surprise_of_value(const Case& c, const Sample& wrong);

// That just these cells would be wrong.
double surprise_of_pattern(Index wrong, Index right);

}  // namespace tile_verify::diagnosis
