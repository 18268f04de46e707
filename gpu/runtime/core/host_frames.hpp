// The host's call stack: cheap to take, and put into words only when a report needs it.
#pragma once

#include <string>
#include <vector>

namespace tile_verify::runtime {

std::vector<void*> host_stack();

// The first few of the program's own frames. Those that nvcc wrote to launch `callee` are left out.
std::vector<std::string> frames_of(const std::vector<void*>& stack, const std::string& callee);

}  // namespace tile_verify::runtime
