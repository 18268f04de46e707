#include "case_launch.hpp"
#include "kernels/built_in_launch.hpp"

namespace tile_verify::ptx {
namespace {

// A walk may give one thread every cell, and any number of leaves that hold none.
constexpr std::uint64_t kLeastBuiltInSteps = std::uint64_t{1} << 30;
constexpr std::uint64_t kBuiltInStepsACell = 1 << 14;

Shape shape_of(const BuiltInLaunch& launch) {
  const auto narrow = [](Index value) { return static_cast<std::uint32_t>(value); };
  const LaunchShape& shape = launch.shape();
  return {{narrow(shape.grid[0]), narrow(shape.grid[1]), narrow(shape.grid[2])},
          {narrow(shape.plane_width), narrow(shape.planes), 1},
          narrow(launch.shared_bytes())};
}

}  // namespace

CaseRun CaseRunner::run_built_in(const Case& c, const RunOptions& options) const {
  const auto prepared = BuiltInLaunch::of(c, options.trace);
  if (const auto* refusal = std::get_if<NotRun>(&prepared)) return {*refusal};
  const auto& launch = std::get<BuiltInLaunch>(prepared);
  const std::string entry(launch.entry());
  const auto kernel =
      built_in_.get(entry, [&] { return std::make_shared<const Kernel>(built_in_ptx(entry), entry, entry); });

  CaseLaunch memory(c);
  Bytes trace(launch.trace_bytes());
  Bytes parameters = launch.parameters({memory.buffers(), memory.output(), memory.add_writable("trace", trace)});
  const std::uint64_t step_limit = kLeastBuiltInSteps + kBuiltInStepsACell * c.space.cells();
  CaseRun done = std::move(memory).run(kernel->program, shape_of(launch), std::move(parameters), step_limit, options);
  launch.complete(std::get<Observed>(done.outcome), trace);
  return done;
}

}  // namespace tile_verify::ptx
