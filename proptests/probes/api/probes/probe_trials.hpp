// The trials behind open_consumer and check_consumer.
#pragma once

#include "campaign/campaign.hpp"
#include "probes/consumer_family.hpp"

namespace tile_verify::probes {

// One outcome for each probe.
using Runner = std::function<std::vector<Outcome>(std::span<const Probe>)>;

Runner runner_on(const Backend& backend);

// Names the run of a Runner that is no backend: a launch takes the whole probe, which a Case cannot carry.
class BackendName : public Backend {
 public:
  explicit BackendName(std::string_view name) : name_(name) {}
  std::string_view name() const override { return name_; }
  Outcome run(const Case& /*c*/, const RunOptions& /*options*/) const override { return NotRun{"it takes probes"}; }

 private:
  std::string_view name_;
};

class ProbeTrials : public Trials {
 public:
  // The backend gives a name and the size of a batch.
  ProbeTrials(Document document, const Backend& backend, Runner runner)
      : family_(std::move(document)), backend_(backend), runner_(std::move(runner)) {}

  std::optional<Index> count() const override { return family_.is_one_case() ? std::optional<Index>(1) : std::nullopt; }
  const Backend& backend() const override { return backend_; }
  std::vector<TrialResult> run(std::uint64_t seed, std::span<const Index> indices,
                               const Features& sought) const override;

 private:
  TrialResult judged(Index index, const ProbeDraw& draw, const Probe& probe, const Observed& observed) const;

  ConsumerFamily family_;
  const Backend& backend_;
  Runner runner_;
};

}  // namespace tile_verify::probes
