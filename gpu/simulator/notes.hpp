// What a run has to say beside its faults: its counts, its text, and what qualifies its result.
#pragma once

#include "machine/machine.hpp"

namespace tile_verify::ptx {

simulator::Execution execution_of(Machine& machine, bool completed);

}  // namespace tile_verify::ptx
