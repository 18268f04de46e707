// Runs a CUDA program on the simulated GPU.
#pragma once

#include <functional>

#include "programs/program_report.hpp"
#include "runtime/settings.hpp"

namespace tile_verify {

struct ProgramRun {
  std::vector<std::string> words;
  runtime::Settings settings;
  std::filesystem::path libraries;  // The folder of the runtime's.
  std::vector<Allowance> allowances;
  std::function<bool()> interrupted;
  std::function<void(const runtime::Tally&)> on_progress;  // Many times a second.
};

// Throws BadInput for a program that cannot be started, and BackendUnavailable without the libraries.
ProgramReport run_cuda_program(const ProgramRun& run);

}  // namespace tile_verify
