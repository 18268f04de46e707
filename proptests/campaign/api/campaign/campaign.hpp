// Runs numbered trials across cores, and reports what one core would have.
#pragma once

#include <chrono>
#include <span>

#include "campaign/coverage.hpp"
#include "report/report.hpp"

namespace tile_verify {

using Interrupted = std::function<bool()>;

struct TrialResult {
  std::optional<std::string> not_run;  // The reason.
  // Set where the trial failed. It shrinks and diagnoses the failure, and is called for the first one only.
  std::function<FailureReport(const Interrupted&)> examine;
  Index cells = 0;
  std::uint64_t digest = 0;
  Features features;
  std::vector<std::string> notes;
};

// Called from many threads at once. Trial i depends on the seed and i alone.
class Trials {
 public:
  virtual ~Trials() = default;
  // None where there is no end to them.
  virtual std::optional<Index> count() const = 0;
  virtual const Backend& backend() const = 0;
  // One result for each index. Features that are not `sought` may be left out.
  virtual std::vector<TrialResult> run(std::uint64_t seed, std::span<const Index> indices,
                                       const Features& sought) const = 0;
};

// Trials index, index + count, index + 2 count, ...
struct Shard {
  Index index = 0;
  Index count = 1;
};

struct CampaignOptions {
  std::uint64_t seed = 1;
  // These two end trials that have no end of their own. `cases` counts those of all shards together.
  std::optional<Index> cases;
  std::optional<std::chrono::duration<double>> time;
  Shard shard;
  int threads = 0;  // 0: as many as OpenMP has.
  bool coverage = false;
  Interrupted interrupted = [] { return false; };
  std::function<void(Index done, std::optional<Index> total)> progress;  // From one thread at a time.
};

// How many trials this shard has; none where only time ends them.
std::optional<Index> planned_trials(const Trials& trials, const CampaignOptions& options);

// Stops at the first failure, by index. Throws what a trial throws. The caller names the report.
RunReport run_campaign(const Trials& trials, const CampaignOptions& options);

}  // namespace tile_verify
