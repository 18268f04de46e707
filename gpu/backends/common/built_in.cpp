#include "built_in.hpp"

#include "kernels/built_in_launch.hpp"

namespace tile_verify::backends {

std::variant<PreparedCase, NotRun> prepare_built_in(const Case& c, const RunOptions& options, int architecture) try {
  const auto found = BuiltInLaunch::of(c, options.trace);
  if (const auto* not_run = std::get_if<NotRun>(&found)) return *not_run;
  const auto& launch = std::get<BuiltInLaunch>(found);
  workload::CaseWorkload made = launch.workload_of(c, architecture);
  auto observe = [launch, outputs = made.outputs, options](const workload::Workload& workload, workload::Ran ran) {
    const std::vector<Patch> trace = ran.returned.empty() ? std::vector<Patch>{} : std::move(ran.returned.back());
    Observed observed = workload::observed_of(workload, outputs, std::move(ran), options.count_loads);
    if (!trace.empty()) launch.complete(observed, trace.front().bytes);
    return observed;
  };
  return PreparedCase{std::move(made), std::move(observe)};
} catch (const BackendUnavailable& unavailable) {
  return NotRun{unavailable.what()};
}

}  // namespace tile_verify::backends
