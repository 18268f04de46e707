#include <tile_verify/ptx_backend.hpp>

#include "backends/case_backend.hpp"
#include "ptx_backend/simulate.hpp"

namespace tile_verify {
namespace {

class PtxBackend final : public backends::CaseBackend {
 public:
  std::string_view name() const override { return "ptx"; }

  std::vector<workload::Result> run_workloads(std::span<const workload::Workload> workloads) const override {
    std::vector<workload::Result> results;
    for (const workload::Workload& workload : workloads) results.push_back(run_one(workload));
    return results;
  }

 private:
  int architecture() const override { return 90; }

  workload::Result run_one(const workload::Workload& workload) const try {
    return simulation_.run(workload, entries_.of(workload));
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
