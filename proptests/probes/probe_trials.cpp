#include "probes/probe_trials.hpp"

#include <algorithm>
#include <cmath>

#include "campaign/digest.hpp"
#include "consumer_file.hpp"
#include "consumers/inputs.hpp"
#include "examine.hpp"
#include "probes/consumer_trials.hpp"

namespace tile_verify {
namespace probes {

Runner runner_on(const Backend& backend) {
  return [&backend](std::span<const Probe> probes) {
    std::vector<Case> carriers;
    for (const Probe& probe : probes) carriers.push_back(consumer::carrier_of(probe.consumer_case()));
    return backend.run_batch(carriers, {});
  };
}

std::vector<TrialResult> ProbeTrials::run(std::uint64_t seed, std::span<const Index> indices,
                                          const Features& /*sought*/) const {
  std::vector<ProbeDraw> draws;
  std::vector<Probe> probes;
  for (Index index : indices) probes.push_back(family_.make(draws.emplace_back(family_.draw(seed, index))));
  const std::vector<Outcome> outcomes = runner_(probes);
  std::vector<TrialResult> results(indices.size());
  for (std::size_t i = 0; i < indices.size(); ++i) {
    if (const auto* observed = std::get_if<Observed>(&outcomes[i])) {
      results[i] = judged(indices[i], draws[i], probes[i], *observed);
    } else {
      results[i].not_run = std::get<NotRun>(outcomes[i]).reason;
    }
  }
  return results;
}

TrialResult ProbeTrials::judged(Index index, const ProbeDraw& draw, const Probe& probe,
                                const Observed& observed) const {
  const ConsumerCase& c = probe.consumer_case();
  const Reference reference = family_.reference_of(probe);
  TrialResult result{.notes = observed.notes};
  const auto unbounded = std::ranges::count_if(reference.bound, [](double bound) { return std::isinf(bound); });
  if (judge(c, reference, observed)) {
    result.examine = [this, index, draw, observed](const Interrupted& interrupted) {
      FailureReport report = examine(family_, runner_, draw, observed, interrupted);
      report.case_index = index;
      return report;
    };
  } else if (unbounded == std::ssize(reference.bound)) {
    result.not_run = "no element could be judged: each is in an empty row, or may overflow the stated precision";
  } else {
    if (unbounded > 0) result.notes.emplace_back("elements in an empty row, or that may overflow, were not judged");
    result.cells = draw.member.made.space.cells();
    result.digest = digest_of(index, consumer::carrier_of(c), observed);
  }
  return result;
}

}  // namespace probes

bool is_consumer_file(const std::filesystem::path& file) { return probes::is_consumer(Node(Document::load(file))); }

std::unique_ptr<Trials> open_consumer(const std::filesystem::path& file, const Backend& backend) {
  Document document = Document::load(file);
  probes::check_consumer_keys(Node(document));
  if (!Node(document).has("kernel"))
    Node(document).refuse(
        R"(the key "kernel" is missing; a kernel that runs elsewhere is checked with `gen` and `compare`)");
  return std::make_unique<probes::ProbeTrials>(std::move(document), backend, probes::runner_on(backend));
}

}  // namespace tile_verify
