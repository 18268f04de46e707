#include "backends/case_backend.hpp"
#include "gpu.hpp"
#include "sparse.hpp"

namespace tile_verify {
namespace cuda {
namespace {

constexpr std::size_t kBatchSize = 128;

// What is kept of a workload while its job runs.
struct Pending {
  std::size_t place;  // In its batch.
  std::optional<std::string> why_not_sparse;
};

class CudaBackend final : public backends::CaseBackend {
 public:
  explicit CudaBackend(const Options& options) : gpu_(options) {}

  std::string_view name() const override { return "cuda"; }
  std::size_t batch_size() const override { return kBatchSize; }

  std::vector<JobResult> run_workloads(std::span<const workload::Workload> workloads) const override {
    std::vector<JobResult> results(workloads.size());
    std::vector<Job> jobs;
    std::vector<Pending> pending;
    for (std::size_t place = 0; place < workloads.size(); ++place) {
      try {
        Job job(workloads[place], entries_.of(workloads[place]));
        pending.push_back({place, find_touched(job, simulation_)});
        jobs.push_back(std::move(job));
      } catch (const BackendUnavailable& unavailable) {
        results[place] = NotRun{unavailable.what()};
      }
    }
    std::vector<JobResult> ran = gpu_.run(jobs);
    for (std::size_t i = 0; i < jobs.size(); ++i)
      results[pending[i].place] = with_notes(std::move(ran[i]), jobs[i], pending[i]);
    return results;
  }

 private:
  int architecture() const override { return gpu_.facts().architecture; }

  JobResult with_notes(JobResult result, const Job& job, const Pending& pending) const {
    if (auto* not_run = std::get_if<NotRun>(&result)) {
      if (pending.why_not_sparse) not_run->reason += "; its buffers were to go whole, since " + *pending.why_not_sparse;
      return result;
    }
    Ran& ran = std::get<Ran>(result);
    ran.notes.push_back("ran on " + gpu_.description());
    if (job.has_sparse_area())
      ran.notes.emplace_back("only the part of a sparse buffer that the same PTX touches on the CPU was mapped");
    if (ran.returned.empty()) ran.notes.emplace_back("the launch did not end well, so its output is lost");
    return result;
  }

  mutable Gpu gpu_;
  backends::Entries entries_;
  backends::Simulation simulation_;
};

}  // namespace

std::unique_ptr<Backend> backend_with(const Options& options) { return std::make_unique<CudaBackend>(options); }

}  // namespace cuda

std::unique_ptr<Backend> cuda_backend() { return cuda::backend_with(cuda::Options::from_environment()); }

}  // namespace tile_verify
