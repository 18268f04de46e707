// Holds any kernel to the oracle, from a test of your own: many cases in, one shrunk and diagnosed verdict out.
#pragma once

#include <tile_verify/draw.hpp>
#include <tile_verify/generate.hpp>
#include <tile_verify/result.hpp>
#include <tile_verify/verdict.hpp>

#include <filesystem>
#include <functional>

namespace tile_verify {

// Runs your kernel on a case, into `run.output`, which has the right size and its initial bytes: kUnwrittenByte by
// default. It may add `run.faults`, such as those of launch_ptx(). What it throws leaves check().
using Launcher = std::function<void(const Case& c, Observed& run)>;

// Builds a case from the numbers that it draws, and from nothing else that changes.
using Shapes = std::function<Case(Draw& draw)>;

struct CheckOptions {
  Index cases = 1000;
  std::uint64_t seed = 1;
  int threads = 1;  // More only if the launch may run on several at once.
};

// A failure is shrunk by drawing smaller numbers, so the kernel only ever sees cases that `shapes` makes.
Verdict check(const Shapes& shapes, const Launcher& launch, const CheckOptions& options = {});

// The cases of a family file, or the one of a case file. Throws BadInput for a file that is refused.
Verdict check(const std::filesystem::path& file, const Launcher& launch, const CheckOptions& options = {});

// The generator's cases, for a kernel that takes any description. A shrunk case keeps the constraints.
Verdict check(const Constraints& constraints, const Launcher& launch, const CheckOptions& options = {});

// A launch on one of the project's own backends, which must outlive it. It throws BackendUnavailable if not run.
Launcher launch_on(const Backend& backend);

}  // namespace tile_verify
