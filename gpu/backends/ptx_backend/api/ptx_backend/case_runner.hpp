// Runs cases on the executor, and keeps their kernels decoded. For any number of threads.
#pragma once

#include "compile/modules.hpp"
#include "simulator/kernel.hpp"

namespace tile_verify::ptx {

struct CaseRun {
  Outcome outcome;
  std::uint64_t thread_instructions = 0;
};

class CaseRunner {
 public:
  CaseRun run(const Case& c, const RunOptions& options) const;

 private:
  static constexpr std::size_t kMostKernels = 256;

  CaseRun run_users(const Case& c, const RunOptions& options) const;
  CaseRun run_built_in(const Case& c, const RunOptions& options) const;

  compile::Modules modules_;
  mutable Memo<std::pair<std::shared_ptr<const Module>, std::string>, Kernel> users_{kMostKernels};
  mutable Memo<std::string, Kernel> built_in_{kMostKernels};
};

}  // namespace tile_verify::ptx
