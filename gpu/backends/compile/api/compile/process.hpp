// Runs another program, without a shell.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tile_verify::compile {

// `command[0]` is a path. Both of the program's output streams go to `log`. Returns whether it exited with 0.
// Throws BackendUnavailable if it cannot be started, or is killed.
bool run_program(const std::vector<std::string>& command, const std::filesystem::path& folder,
                 const std::filesystem::path& log);

}  // namespace tile_verify::compile
