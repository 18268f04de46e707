#include "backends/case_backend.hpp"

#include "built_in.hpp"
#include "workload/user_workload.hpp"

namespace tile_verify::backends {

std::variant<PreparedCase, NotRun> CaseBackend::prepare(const Case& c, const RunOptions& options) const {
  if (!c.kernel) return prepare_built_in(c, options, architecture());
  workload::CaseWorkload made = workload::workload_of(c, options);
  auto observe = [outputs = made.outputs, options](const workload::Workload& workload, workload::Ran ran) {
    return workload::observed_of(workload, outputs, std::move(ran), options.count_loads);
  };
  return PreparedCase{std::move(made), std::move(observe)};
}

workload::CaseWorkload CaseBackend::workload_of(const Case& c) const {
  auto prepared = prepare(c, {.sparse_outputs = true});
  auto* ready = std::get_if<PreparedCase>(&prepared);
  return ready != nullptr ? std::move(ready->made) : workload::CaseWorkload{};
}

Outcome CaseBackend::run(const Case& c, const RunOptions& options) const {
  return std::move(run_batch({&c, 1}, options).front());
}

std::vector<Outcome> CaseBackend::run_batch(std::span<const Case> cases, const RunOptions& options) const {
  std::vector<Outcome> outcomes(cases.size());
  std::vector<workload::Workload> workloads;
  std::vector<std::pair<std::size_t, decltype(PreparedCase::observe)>> waiting;  // By place in the batch.
  for (std::size_t place = 0; place < cases.size(); ++place) {
    auto prepared = prepare(cases[place], options);
    if (auto* ready = std::get_if<PreparedCase>(&prepared)) {
      workloads.push_back(std::move(ready->made.workload));
      waiting.emplace_back(place, std::move(ready->observe));
    } else {
      outcomes[place] = std::get<NotRun>(std::move(prepared));
    }
  }
  std::vector<workload::Result> results = run_workloads(workloads);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto& [place, observe] = waiting[i];
    if (auto* ran = std::get_if<workload::Ran>(&results[i])) {
      outcomes[place] = observe(workloads[i], std::move(*ran));
    } else {
      outcomes[place] = std::get<NotRun>(std::move(results[i]));
    }
  }
  return outcomes;
}

}  // namespace tile_verify::backends
