#include "gpu.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify::cuda {
namespace {

constexpr std::uint64_t kMostImageBytes = std::uint64_t{8} << 30;
constexpr std::uint64_t kMostGranules = 2048;
// Jobs share a run while they stay within these and kUsualImageBytes.
constexpr std::uint64_t kUsualSparseBytes = std::uint64_t{4} << 40;
constexpr std::uint64_t kUsualGranules = 512;
// A new worker takes a second or so, and a hang the whole time limit, so a kernel that always fails is not waited for.
constexpr int kMostRuinsOfARun = 2;

bool is_usual(const Footprint& footprint) {
  return footprint.image_bytes <= kUsualImageBytes && footprint.sparse_bytes <= kUsualSparseBytes &&
         footprint.granules <= kUsualGranules;
}

bool has_fault(const JobResult& result) {
  const Ran* ran = std::get_if<Ran>(&result);
  return ran != nullptr && !ran->faults.empty();
}

JobResult result_of(const RunFailure& failure) {
  if (const auto* fault = std::get_if<Fault>(&failure.cause)) return Ran{.faults = {*fault}};
  return std::get<NotRun>(failure.cause);
}

// The fault of a shared run that no job repeats alone. One of time is none: the jobs only took long together.
std::optional<Fault> unexplained_fault(const std::variant<std::vector<JobResult>, RunFailure>& together) {
  const auto* results = std::get_if<std::vector<JobResult>>(&together);
  const JobResult faulty =
      results != nullptr ? *std::ranges::find_if(*results, has_fault) : result_of(std::get<RunFailure>(together));
  if (!has_fault(faulty)) return std::nullopt;
  Fault fault = std::get<Ran>(faulty).faults.front();
  if (fault.kind == FaultKind::StepLimit) return std::nullopt;
  fault.detail += "; this happened in a batch, and none of its cases repeats it alone, so any of them may be the cause";
  return fault;
}

}  // namespace

Gpu::Gpu(const Options& options)
    : options_(options),
      session_(std::in_place, options),
      facts_(session_->facts()),
      description_(fmt::format("{} (sm_{}, CUDA {}.{})", session_->device_name(), facts_.architecture,
                               facts_.driver_version / 1000, facts_.driver_version % 1000 / 10)) {}

std::optional<NotRun> Gpu::cannot_hold(const Footprint& footprint) const {
  if (footprint.granules > kMostGranules) {
    return NotRun{fmt::format("it touches a sparse buffer in more than the {} places of {} KiB that are mapped at once",
                              kMostGranules, facts_.granule_bytes >> 10)};
  }
  if (const std::uint64_t most = std::min(kMostImageBytes, facts_.memory_bytes); footprint.image_bytes > most) {
    return NotRun{
        fmt::format("its buffers and output are more than the {} MiB that are copied to the GPU", most >> 20)};
  }
  return std::nullopt;
}

std::variant<std::vector<JobResult>, RunFailure> Gpu::attempt(std::span<const JobLayout> layouts) {
  const std::scoped_lock lock(mutex_);
  if (!session_ || session_->is_spent()) session_.emplace(options_);
  return session_->run(layouts);
}

std::vector<JobResult> Gpu::run_one_by_one(std::span<const JobLayout> layouts) {
  std::vector<JobResult> results;
  int ruins = 0;
  for (std::size_t i = 0; i < layouts.size() && ruins < kMostRuinsOfARun; ++i) {
    auto alone = attempt(layouts.subspan(i, 1));
    const auto* failure = std::get_if<RunFailure>(&alone);
    results.push_back(failure != nullptr ? result_of(*failure) : std::move(std::get<0>(alone).front()));
    if (failure != nullptr && has_fault(results.back())) ++ruins;
  }
  results.resize(layouts.size(), NotRun{"earlier cases of its batch kept crashing or hanging the GPU"});
  return results;
}

// An error names no launch, and a wild write may land in a neighbour's memory, so after any fault each job runs alone.
std::vector<JobResult> Gpu::run_together(std::span<const JobLayout> layouts) {
  if (layouts.size() <= 1) return run_one_by_one(layouts);
  auto together = attempt(layouts);
  auto* shared = std::get_if<std::vector<JobResult>>(&together);
  if (shared != nullptr && std::ranges::none_of(*shared, has_fault)) return std::move(*shared);
  std::vector<JobResult> results = run_one_by_one(layouts);
  if (std::ranges::any_of(results, has_fault)) return results;
  if (const auto fault = unexplained_fault(together)) results.front() = Ran{.faults = {*fault}};
  return results;
}

std::vector<JobResult> Gpu::run(std::span<const Job> jobs) {
  std::vector<JobResult> results;
  std::vector<JobLayout> waiting;
  Footprint footprint;
  const auto run_waiting = [&] {
    std::ranges::move(run_together(waiting), std::back_inserter(results));
    waiting.clear();
    footprint = {};
  };
  const auto refuse = [&](NotRun not_run) {
    run_waiting();
    results.emplace_back(std::move(not_run));
  };
  for (const Job& job : jobs) {
    if (facts_.granule_bytes == 0 && job.has_sparse_area()) {
      refuse({"it has a sparse buffer, and this GPU cannot map part of one"});
      continue;
    }
    JobLayout layout(job, facts_.granule_bytes);
    if (const auto not_run = cannot_hold(layout.footprint())) {
      refuse(*not_run);
      continue;
    }
    if (!is_usual(footprint + layout.footprint())) run_waiting();
    footprint = footprint + layout.footprint();
    waiting.push_back(std::move(layout));
  }
  run_waiting();
  return results;
}

}  // namespace tile_verify::cuda
