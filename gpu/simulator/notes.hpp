// What qualifies a launch's result.
#pragma once

#include "machine/machine.hpp"

namespace tile_verify::ptx {

// One note for each kind of remark that was reached.
std::vector<std::string> notes_of(const Machine& machine);

}  // namespace tile_verify::ptx
