// Runs jobs on the GPU, as many at once as fit, and lays each fault at the door of the job that caused it.
#pragma once

#include <mutex>

#include "session.hpp"

namespace tile_verify::cuda {

// Any number of threads may use one; their runs take turns.
class Gpu {
 public:
  // Throws BackendUnavailable.
  explicit Gpu(const Options& options);

  const std::string& description() const { return description_; }  // Such as "NVIDIA A100 (sm_80, CUDA 13.0)".
  const DeviceFacts& facts() const { return facts_; }
  std::vector<JobResult> run(std::span<const Job> jobs);

 private:
  std::optional<NotRun> cannot_hold(const Footprint& footprint) const;
  std::variant<std::vector<JobResult>, RunFailure> attempt(std::span<const JobLayout> layouts);
  std::vector<JobResult> run_together(std::span<const JobLayout> layouts);
  std::vector<JobResult> run_one_by_one(std::span<const JobLayout> layouts);

  const Options options_;
  std::mutex mutex_;
  std::optional<Session> session_;
  const DeviceFacts facts_;
  const std::string description_;
};

}  // namespace tile_verify::cuda
