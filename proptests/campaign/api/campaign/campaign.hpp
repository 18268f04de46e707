// Runs a subject's specimens across cores, and reports what one core would have.
#pragma once

#include <chrono>

#include "campaign/subject.hpp"

namespace tile_verify {

// Trials index, index + count, index + 2 count, ...
struct Shard {
  Index index = 0;
  Index count = 1;
};

struct CampaignOptions {
  std::uint64_t seed = 1;
  // These two end a subject that has no end of its own. `cases` counts those of all shards together.
  std::optional<Index> cases;
  std::optional<std::chrono::duration<double>> time;
  Shard shard;
  int threads = 0;  // 0: as many as OpenMP has.
  bool coverage = false;
  std::vector<Allowance> allow;  // Besides those of each specimen's contract.
  Interrupted interrupted = [] { return false; };
  // These three are called from one thread at a time.
  std::function<void(Index done, std::optional<Index> total)> progress;
  // Hears each fault that is not allowed. The run then goes on past such faults, and still reports the first.
  std::function<void(const Fault&)> record_fault;
  // Hears of the failure as it was drawn, without a diagnosis, since shrinking may take long.
  std::function<void(const FailureReport&)> before_shrinking;
};

// How many trials this shard has; none where only time ends them.
std::optional<Index> planned_trials(const Subject& subject, const CampaignOptions& options);

// Stops at the first failure, by index. Throws what a trial throws. The caller names the report.
RunReport run_campaign(const Subject& subject, const Runner& runner, const CampaignOptions& options);

// Judges a result that was made elsewhere.
RunReport comparison_of(const Specimen& specimen, const Observed& observed);

}  // namespace tile_verify
