#include "trials.hpp"

#include <fmt/core.h>
#include <algorithm>
#include "expect/compare.hpp"

namespace tile_verify {
namespace {

class AllowingRunner : public Runner {
 public:
  AllowingRunner(const Runner& runner, std::span<const Allowance> allow) : runner_(runner), allow_(allow) {}

  std::string_view name() const override { return runner_.name(); }
  const Backend* backend() const override { return runner_.backend(); }
  std::vector<Outcome> run(std::span<const Specimen* const> specimens) const override {
    std::vector<Outcome> outcomes = runner_.run(specimens);
    AllowList allowed(allow_);
    for (Outcome& outcome : outcomes) {
      if (auto* observed = std::get_if<Observed>(&outcome))
        std::erase_if(observed->faults, [&](const Fault& fault) { return allowed.admit(fault); });
    }
    return outcomes;
  }

 private:
  const Runner& runner_;
  std::span<const Allowance> allow_;
};

TrialResult judged(Failed run, const CampaignOptions& options, const Features& sought) {
  const Specimen& specimen = *run.specimen;
  Observed& observed = run.observed;
  TrialResult result{
      .allowed_by_contract = AllowList(specimen.contract().allow),
      .allowed_by_caller = AllowList(observed.faults.empty() ? std::span<const Allowance>() : options.allow),
      .has_trace = observed.trace.has_value(),
      .notes = observed.notes};
  for (const Fault& fault : observed.faults) result.allowed_by_contract.admit(fault);
  std::erase_if(observed.faults, [&](const Fault& fault) { return result.allowed_by_caller.admit(fault); });
  std::ranges::copy_if(observed.faults, std::back_inserter(result.forbidden), [&](const Fault& fault) {
    return first_forbidden_fault(specimen.contract(), {&fault, 1}) != nullptr;
  });

  Judgement judgement = specimen.judge(observed);
  if (judgement.failure) {
    run.failure = *judgement.failure;
    result.failed = std::move(run);
    return result;
  }
  std::ranges::move(judgement.notes, std::back_inserter(result.notes));
  result.cells = judgement.cells;
  result.digest = specimen.digest(run.index, observed);
  if (const Case* c = specimen.as_read()) result.features = features_of(*c, sought);
  return result;
}

using Drawn = std::vector<std::shared_ptr<const Specimen>>;

std::vector<TrialResult> draw_and_run(const Subject& subject, const Runner& runner, const CampaignOptions& options,
                                      std::span<const Index> indices, const Features& sought, Drawn& drawn) {
  std::vector<const Specimen*> specimens;
  for (Index index : indices) specimens.push_back(drawn.emplace_back(subject.draw(options.seed, index)).get());
  std::vector<Outcome> outcomes = runner.run(specimens);

  std::vector<TrialResult> results;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    if (auto* observed = std::get_if<Observed>(&outcomes[i])) {
      results.push_back(judged({options.seed, indices[i], drawn[i], std::move(*observed)}, options, sought));
    } else {
      results.push_back({.not_run = std::get<NotRun>(outcomes[i]).reason});
    }
    subject.release(indices[i]);
  }
  return results;
}

}  // namespace

std::vector<TrialResult> run_trials(const Subject& subject, const Runner& runner, const CampaignOptions& options,
                                    std::span<const Index> indices, const Features& sought) {
  Drawn drawn;
  try {
    return draw_and_run(subject, runner, options, indices, sought, drawn);
  } catch (const std::bad_alloc&) {
    if (drawn.empty()) throw;
    const auto largest = std::ranges::max_element(drawn, {}, &Specimen::size);
    const Index index = indices[static_cast<std::size_t>(largest - drawn.begin())];
    throw OutOfMemory(subject.is_case_file() ? "this case" : fmt::format("case {} of seed {}", index, options.seed),
                      (*largest)->size());
  }
}

FailureReport examine(const Subject& subject, const Runner& runner, const CampaignOptions& options,
                      const Failed& failed) {
  const Index size = failed.specimen->size();
  FailureReport drawn{
      .case_index = failed.index, .cells_drawn = size, .cells = size, .kind = std::string(name_of(failed.failure))};
  drawn.size_unit = failed.specimen->size_unit();
  if (!subject.is_case_file())
    drawn.save = [specimen = failed.specimen](const std::filesystem::path& file) {
      specimen->save(file, Buffers::Inside);
    };
  if (options.before_shrinking) options.before_shrinking(drawn);

  FailureReport report = subject.examine(failed, AllowingRunner(runner, options.allow), options.interrupted);
  report.case_index = drawn.case_index;
  report.cells_drawn = std::max(size, report.cells);
  report.kind = drawn.kind;
  report.size_unit = drawn.size_unit;
  return report;
}

RunReport comparison_of(const Specimen& specimen, const Observed& observed) {
  const Judgement judgement = specimen.judge(observed);
  RunReport run;
  if (judgement.failure) {
    run.failure = {.cells_drawn = specimen.size(),
                   .cells = specimen.size(),
                   .kind = std::string(name_of(*judgement.failure)),
                   .diagnosis = specimen.explain(observed)};
    run.failure->size_unit = specimen.size_unit();
    return run;
  }
  run.passed = 1;
  run.cells = judgement.cells;
  for (const std::string& note : judgement.notes) ++run.notes[note];
  if (run.cells == 0) run.no_verdict = kNoCellJudged;
  return run;
}

}  // namespace tile_verify
