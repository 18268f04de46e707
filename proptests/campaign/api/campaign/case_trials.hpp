// Trials that run a source's cases on a backend, and hold them to the oracle.
#pragma once

#include "campaign/campaign.hpp"
#include "campaign/case_source.hpp"

namespace tile_verify {

class CaseTrials : public Trials {
 public:
  CaseTrials(const CaseSource& source, const Backend& backend) : source_(source), backend_(backend) {}

  std::optional<Index> count() const override { return source_.count(); }
  const Backend& backend() const override { return backend_; }
  std::vector<TrialResult> run(std::uint64_t seed, std::span<const Index> indices,
                               const Features& sought) const override;

 private:
  FailureReport examine(std::uint64_t seed, Index index, Case c, Observed observed,
                        const Interrupted& interrupted) const;

  const CaseSource& source_;
  const Backend& backend_;
};

}  // namespace tile_verify
