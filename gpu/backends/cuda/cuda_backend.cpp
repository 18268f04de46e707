#include "case_job.hpp"
#include "gpu.hpp"
#include "sparse.hpp"

namespace tile_verify {
namespace cuda {
namespace {

constexpr std::size_t kBatchSize = 128;
// Smaller inputs are copied whole. Someone's own kernel gets more, since it may read anywhere.
constexpr Index kLeastSparseBuiltInBytes = Index{1} << 20;
constexpr Index kLeastSparseUsersBytes = Index{64} << 20;

// What is kept of a case while its job runs.
struct Pending {
  std::size_t place;  // In its batch.
  std::optional<BuiltInLaunch> built_in;
  std::optional<std::string> why_not_sparse;
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(const Options& options) : gpu_(options) {}

  std::string_view name() const override { return "cuda"; }
  std::size_t batch_size() const override { return kBatchSize; }

  Outcome run(const Case& c, const RunOptions& options) const override {
    return std::move(run_batch({&c, 1}, options).front());
  }

  std::vector<Outcome> run_batch(std::span<const Case> cases, const RunOptions& options) const override {
    std::vector<Outcome> outcomes(cases.size());
    std::vector<Job> jobs;
    std::vector<Pending> pending;
    for (std::size_t place = 0; place < cases.size(); ++place) {
      Pending next{place};
      auto job = job_of(cases[place], options, next);
      if (auto* not_run = std::get_if<NotRun>(&job)) {
        outcomes[place] = std::move(*not_run);
        continue;
      }
      jobs.push_back(std::get<Job>(std::move(job)));
      next.why_not_sparse =
          sparse_.find(jobs.back(), next.built_in ? kLeastSparseBuiltInBytes : kLeastSparseUsersBytes);
      pending.push_back(std::move(next));
    }
    std::vector<JobResult> results = gpu_.run(jobs);
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      outcomes[pending[i].place] = outcome_of(cases[pending[i].place], jobs[i], pending[i], std::move(results[i]));
    }
    return outcomes;
  }

 private:
  std::variant<Job, NotRun> job_of(const Case& c, const RunOptions& options, Pending& pending) const try {
    if (c.kernel) return users_job(c, modules_.of(*c.kernel));
    auto launch = BuiltInLaunch::of(c, options.trace);
    if (auto* not_run = std::get_if<NotRun>(&launch)) return std::move(*not_run);
    return built_in_job(c, pending.built_in.emplace(std::get<BuiltInLaunch>(std::move(launch))));
  } catch (const BackendUnavailable& unavailable) {
    return NotRun{unavailable.what()};
  }

  Outcome outcome_of(const Case& c, const Job& job, const Pending& pending, JobResult result) const {
    if (auto* not_run = std::get_if<NotRun>(&result)) {
      if (pending.why_not_sparse) not_run->reason += "; its buffers were to go whole, since " + *pending.why_not_sparse;
      return std::move(*not_run);
    }
    Ran& ran = std::get<Ran>(result);
    Observed observed{.faults = std::move(ran.faults), .notes = {"ran on " + gpu_.description()}};
    if (job.has_sparse_area()) {
      observed.notes.emplace_back("only the part of a sparse buffer that the same PTX reads on the CPU was mapped");
    }
    if (ran.written.empty()) {
      observed.output.assign(output_elements(c) * output_element_bytes(c), kUnwrittenByte);
      observed.notes.emplace_back("the launch did not end well, so its output is lost");
      return observed;
    }
    observed.output = std::move(ran.written.front());
    if (pending.built_in) pending.built_in->complete(observed, ran.written.back());
    return observed;
  }

  mutable Gpu gpu_;
  compile::Modules modules_;
  SparseReads sparse_;
};

}  // namespace

std::unique_ptr<Backend> backend_with(const Options& options) { return std::make_unique<CudaBackend>(options); }

}  // namespace cuda

std::unique_ptr<Backend> cuda_backend() { return cuda::backend_with(cuda::Options::from_environment()); }

}  // namespace tile_verify
