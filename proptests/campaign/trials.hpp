// Draws, runs and judges some specimens.
#pragma once

#include "campaign/campaign.hpp"
#include "campaign/coverage.hpp"

namespace tile_verify {

struct TrialResult {
  std::optional<std::string> not_run;  // The reason.
  std::optional<Failed> failed;
  std::vector<Fault> forbidden;  // The faults that nothing allows.
  AllowList allowed_by_contract;
  AllowList allowed_by_caller;
  Index cells = 0;  // Judged.
  bool has_trace = false;
  std::uint64_t digest = 0;
  Features features;
  std::vector<std::string> notes;
};

// One result for each index. Features that are not `sought` may be left out.
std::vector<TrialResult> run_trials(const Subject& subject, const Runner& runner, const CampaignOptions& options,
                                    std::span<const Index> indices, const Features& sought);

// Shrinks and explains, with the faults that the options allow left out of every run.
FailureReport examine(const Subject& subject, const Runner& runner, const CampaignOptions& options,
                      const Failed& failed);

}  // namespace tile_verify
