#include "campaign/backend_runner.hpp"

#include <fmt/format.h>

namespace tile_verify {
namespace {

constexpr RunOptions kSparseOutputs{.sparse_outputs = true};

std::vector<Outcome> run_reads(const Backend& backend, std::span<const Specimen* const> specimens) {
  if (specimens.size() == 1) return backend.run_batch({specimens[0]->as_read(), 1}, kSparseOutputs);
  std::vector<Case> cases;
  for (const Specimen* specimen : specimens) cases.push_back(*specimen->as_read());
  return backend.run_batch(cases, kSparseOutputs);
}

}  // namespace

std::vector<Outcome> BackendRunner::run(std::span<const Specimen* const> specimens) const {
  if (specimens.front()->as_read() != nullptr) return run_reads(backend_, specimens);
  const workload::Runner* runner = workload::runner_of(backend_);
  if (runner == nullptr) {
    return std::vector<Outcome>(
        specimens.size(),
        NotRun{fmt::format("the {} backend runs only the built-in kernels; use ptx or cuda", name())});
  }
  std::vector<workload::Workload> workloads;
  std::vector<std::vector<BufferId>> outputs;
  for (const Specimen* specimen : specimens) {
    workload::CaseWorkload made = specimen->workload();
    workloads.push_back(std::move(made.workload));
    outputs.push_back(std::move(made.outputs));
  }
  std::vector<Outcome> outcomes;
  for (workload::Result& result : runner->run_workloads(workloads)) {
    if (auto* ran = std::get_if<workload::Ran>(&result)) {
      outcomes.emplace_back(
          workload::observed_of(workloads[outcomes.size()], outputs[outcomes.size()], std::move(*ran)));
    } else {
      outcomes.emplace_back(std::get<NotRun>(std::move(result)));
    }
  }
  return outcomes;
}

}  // namespace tile_verify
