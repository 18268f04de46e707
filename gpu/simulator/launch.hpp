// Runs a launch, as many times as its verdict needs.
#pragma once

#include "decode/program.hpp"
#include "memory/transfers.hpp"

namespace tile_verify::ptx {

class Tracer;

// It is the device's current work, and its variables and parameters are in memory.
simulator::Execution run_launch(simulator::Device& device, const Program& program, const simulator::Launch& launch);

// Records such a launch, and takes its writes back. The tracer gives up if there is too much.
void trace_launch(simulator::Device& device, const simulator::Kernel& kernel, const simulator::Launch& launch,
                  Tracer& tracer);

// Runs the block of one of that launch's faults again, and takes its writes back. If it does not fault again, only the
// lines are known.
Provenance trace_address(simulator::Device& device, const simulator::Kernel& kernel, const simulator::Launch& launch,
                         const Fault& fault);

}  // namespace tile_verify::ptx
