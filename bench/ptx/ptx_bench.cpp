// Thread-instructions a second on one core, with every check on: the tuned kernels, and any case files named.
#include "backends/case_backend.hpp"
#include "kernels/tuned_cases.hpp"

#include <benchmark/benchmark.h>
#include <tile_verify/case_file.hpp>
#include <tile_verify/oracle.hpp>
#include <tile_verify/ptx_backend.hpp>

namespace tile_verify {
namespace {

void measure(benchmark::State& state, const Case& c) {
  static const std::unique_ptr<Backend> backend = ptx_backend();
  constexpr RunOptions kOptions{.trace = false};
  // The first run also compiles and decodes.
  const Outcome first = backend->run(c, kOptions);
  if (const auto* not_run = std::get_if<NotRun>(&first)) return state.SkipWithError(not_run->reason.c_str());
  if (judge(c, std::get<Observed>(first))) return state.SkipWithError("the kernel is wrong");
  const auto prepared =
      std::get<backends::PreparedCase>(dynamic_cast<const backends::CaseBackend&>(*backend).prepare(c, kOptions));
  std::vector<workload::Result> results;
  while (state.KeepRunning()) results = workload::runner_of(*backend)->run_workloads({&prepared.made.workload, 1});
  const auto instructions = static_cast<double>(std::get<workload::Ran>(results.front()).thread_instructions);
  state.counters["instructions"] = {instructions, benchmark::Counter::kIsIterationInvariantRate};
  state.counters["a_value"] = instructions / static_cast<double>(c.space.cells());
}

void add(const std::string& name, const Case& c) {
  benchmark::RegisterBenchmark(name.c_str(), measure, c)->Unit(benchmark::kMillisecond);
}

}  // namespace
}  // namespace tile_verify

int main(int argc, char** argv) {
  using namespace tile_verify;
  benchmark::Initialize(&argc, argv);
  add("paged_fp8", tuned_case(TunedKernel::PagedFp8, {4, 256, 4}, 1));
  add("paged_fp8_unpinned", tuned_case(TunedKernel::PagedFp8Unpinned, {4, 256, 4}, 1));
  add("int4", tuned_case(TunedKernel::Int4, {128, 32}, 1));
  add("nvfp4", tuned_case(TunedKernel::Nvfp4, {128, 256}, 1));
  for (const std::filesystem::path file : std::span(argv, argc).subspan(1)) add(file.stem(), load_case(file));
  benchmark::RunSpecifiedBenchmarks();
}
