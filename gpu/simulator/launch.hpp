// Runs a launch, as many times as its verdict needs.
#pragma once

#include "decode/program.hpp"
#include "memory/transfers.hpp"

namespace tile_verify::ptx {

// It is the device's current work, and its variables and parameters are in memory.
simulator::Execution run_launch(simulator::Device& device, const Program& program, const simulator::Launch& launch);

}  // namespace tile_verify::ptx
