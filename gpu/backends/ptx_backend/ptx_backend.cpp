#include <algorithm>
#include <tile_verify/ptx_backend.hpp>

#include "backends/case_backend.hpp"
#include "ptx_backend/simulate.hpp"

namespace tile_verify {
namespace {

// Then the file is unfinished, which says nothing of the kernel.
bool lacks_shared_memory(const workload::Launch& launch, const backends::Entry& entry, std::span<const Fault> faults) {
  const auto is_in_no_memory = [&](const Fault& fault) {
    return fault.access && fault.access->buffer_size == 0 && fault.access->buffer.find("shared") != std::string::npos &&
           fault.kernel == ptx::plain_name(entry.function->name);
  };
  return launch.shared_bytes == 0 && std::ranges::any_of(faults, is_in_no_memory);
}

class PtxBackend final : public backends::CaseBackend {
 public:
  std::string_view name() const override { return "ptx"; }

  std::vector<workload::Result> run_workloads(std::span<const workload::Workload> workloads) const override {
    std::vector<workload::Result> results;
    for (const workload::Workload& workload : workloads) results.push_back(run_one(workload));
    return results;
  }

  bool can_trace() const override { return true; }
  std::vector<Provenance> trace_values(const workload::Workload& workload,
                                       std::span<const workload::Extent> extents) const override {
    return simulation_.trace_values(workload, entries_.of(workload), extents);
  }
  std::optional<Provenance> trace_address(const workload::Workload& workload, const Fault& fault) const override {
    return simulation_.trace_address(workload, entries_.of(workload), fault);
  }

 private:
  int architecture() const override { return 90; }

  workload::Result run_one(const workload::Workload& workload) const try {
    const std::vector<backends::Entry> entries = entries_.of(workload);
    workload::Result result = simulation_.run(workload, entries);
    const auto* ran = std::get_if<workload::Ran>(&result);
    for (std::size_t i = 0; ran != nullptr && i < entries.size(); ++i) {
      if (!lacks_shared_memory(workload.launches[i], entries[i], ran->faults)) continue;
      return NotRun{
          ptx::plain_name(entries[i].function->name) +
          R"( uses dynamic shared memory, and its launch has none: give "shared" the bytes (Triton's metadata.shared))"};
    }
    return result;
  } catch (const BackendUnavailable& unavailable) {
    return NotRun{unavailable.what()};
  } catch (const ptx::Unsupported& unsupported) {
    return NotRun{unsupported.what()};
  }

  backends::Entries entries_;
  backends::Simulation simulation_;
};

}  // namespace

std::unique_ptr<Backend> ptx_backend() { return std::make_unique<PtxBackend>(); }

}  // namespace tile_verify
