// How much of a case a right run has shown to be right.
#pragma once

#include <tile_verify/case.hpp>

namespace tile_verify {

// Of all its outputs, the cells that are visited and written, and that the contract does not let hold anything.
Index judged_cells(const Case& c);

}  // namespace tile_verify
