// One shard of `tile-verify check`.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <tile_verify/host_backend.hpp>
#include <tile_verify/ptx_backend.hpp>
#include <tile_verify/refusal.hpp>

#include <atomic>

#include "bindings.hpp"
#include "campaign/backend_runner.hpp"
#include "campaign/campaign.hpp"
#include "subjects/open.hpp"

namespace tile_verify::python {
namespace {

RunReport run_shard(const std::filesystem::path& file, std::uint64_t seed, Index cases, Index shard, Index shards,
                    int threads) {
  std::atomic<bool> signalled = false;
  const auto interrupted = [&] {
    const nb::gil_scoped_acquire lock;
    if (!signalled && PyErr_CheckSignals() != 0) signalled = true;
    return signalled.load();
  };
  RunReport run;
  {
    const nb::gil_scoped_release others_run;
    const std::shared_ptr<const Subject> subject = open_subject(file);
    if (subject->kernel_kind() == KernelKind::None) throw BadInput(file.string() + ": it names no kernel to check");
    const std::unique_ptr<Backend> backend = subject->kernel_kind() == KernelKind::Own ? ptx_backend() : host_backend();
    run = run_campaign(
        *subject, BackendRunner(*backend),
        {.seed = seed, .cases = cases, .shard = {shard, shards}, .threads = threads, .interrupted = interrupted});
  }
  if (signalled) throw nb::python_error();
  run.name = file.string();
  return run;
}

}  // namespace

void bind_campaigns(nb::module_& module) {
  nb::class_<RunReport>(module, "RunReport")
      .def_ro("passed", &RunReport::passed)
      .def_ro("cells", &RunReport::cells)
      .def_ro("digest", &RunReport::digest)
      .def_ro("not_run", &RunReport::not_run)
      .def_prop_ro("is_pass", [](const RunReport& run) { return run.status() == RunStatus::Passed; })
      .def_prop_ro(
          "failed_case",
          [](const RunReport& run) { return run.failure ? std::optional(run.failure->case_index) : std::nullopt; })
      .def_prop_ro("text", run_text);
  module.def("run_shard", run_shard);
}

}  // namespace tile_verify::python
