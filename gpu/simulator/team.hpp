// Runs a launch's blocks on several threads of the host, in the hope that they are independent and right.
#pragma once

#include "machine/machine.hpp"

namespace tile_verify::ptx {

// None, with every write taken back, for a small launch and wherever one thread might have given another result: after
// a fault or a doubt, an atomic, or two accesses that meet. So a report never depends on the threads.
std::optional<simulator::Execution> run_as_a_team(simulator::Device& device, const Program& program,
                                                  const Launch& launch);

}  // namespace tile_verify::ptx
