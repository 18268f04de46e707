#include "campaign/case_trials.hpp"

#include <tile_verify/case_file.hpp>

#include "campaign/digest.hpp"
#include "case/outputs.hpp"
#include "diagnose/diagnose.hpp"

namespace tile_verify {

std::vector<TrialResult> CaseTrials::run(std::uint64_t seed, std::span<const Index> indices,
                                         const Features& sought) const {
  std::vector<Case> cases;
  cases.reserve(indices.size());
  for (Index index : indices) cases.push_back(source_.draw(seed, index));
  std::vector<Outcome> outcomes = backend_.run_batch(cases, {.sparse_outputs = true});

  std::vector<TrialResult> results(cases.size());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Case& c = cases[i];
    TrialResult& result = results[i];
    if (const auto* observed = std::get_if<Observed>(&outcomes[i])) {
      result.notes = observed->notes;
      if (judge(c, *observed)) {
        result.examine = [this, seed, index = indices[i], c, seen = *observed](const Interrupted& interrupted) {
          return examine(seed, index, c, seen, interrupted);
        };
      } else {
        result.cells = all_cells(c);
        result.digest = digest_of(indices[i], c, *observed);
        result.features = features_of(c, sought);
      }
    } else {
      result.not_run = std::get<NotRun>(outcomes[i]).reason;
    }
    source_.release(indices[i]);
  }
  return results;
}

FailureReport CaseTrials::examine(std::uint64_t seed, Index index, Case c, Observed observed,
                                  const Interrupted& interrupted) const {
  const Failure failure = *judge(c, observed);
  const auto same_failure_of = [&](const Case& candidate) -> std::optional<Observed> {
    Outcome outcome = backend_.run(candidate, {.sparse_outputs = true});
    auto* seen = std::get_if<Observed>(&outcome);
    if (seen == nullptr || judge(candidate, *seen) != failure) return std::nullopt;
    return std::move(*seen);
  };

  FailureReport report{.case_index = index, .cells_drawn = all_cells(c), .kind = std::string(name_of(failure))};
  EarlierFailures earlier;
  earlier.add(c, observed);
  auto [smallest, variables] = source_.shrink(seed, index, [&](const Case& candidate) {
    const std::optional<Observed> seen = interrupted() ? std::nullopt : same_failure_of(candidate);
    if (seen) earlier.add(candidate, *seen);
    return seen.has_value();
  });
  // A race on a GPU may not show twice; the failure that was seen then stands.
  const bool unchanged = smallest == c;
  std::optional<Observed> seen_again = unchanged ? std::nullopt : same_failure_of(smallest);
  if (seen_again) {
    c = std::move(smallest);
    observed = std::move(*seen_again);
  }
  report.cells = all_cells(c);
  report.diagnosis = diagnose_shrunk(c, observed, backend_, earlier);
  report.failing = c;
  if (!variables.empty() && (unchanged || seen_again))
    report.diagnosis.lines.insert(report.diagnosis.lines.begin(), {"with", variables});
  if (seen_again || !source_.is_case_file()) {
    report.save = [c](const std::filesystem::path& file) { save_case(c, file); };
  }
  return report;
}

}  // namespace tile_verify
