#include "campaign/reads.hpp"

#include <tile_verify/case_file.hpp>

#include "campaign/digest.hpp"
#include "case/outputs.hpp"
#include "diagnose/diagnose.hpp"
#include "expect/judged_cells.hpp"
#include "files/npy.hpp"

namespace tile_verify {
namespace {

class ReadCase : public Specimen {
 public:
  explicit ReadCase(Case c) : case_(std::move(c)) {}

  const Case* as_read() const override { return &case_; }
  workload::CaseWorkload workload() const override { return workload::workload_of(case_, {.sparse_outputs = true}); }
  const Contract& contract() const override { return case_.contract; }
  Index size() const override { return all_cells(case_); }
  std::vector<Case> inputs() const override {
    std::vector<Case> reads;
    for_each_output(case_, [&](const Case& single) { reads.push_back(single); });
    return reads;
  }

  Judgement judge(const Observed& observed) const override {
    const std::optional<Failure> failure = tile_verify::judge(case_, observed);
    return {failure, failure ? 0 : judged_cells(case_)};
  }
  std::uint64_t digest(Index index, const Observed& observed) const override {
    return digest_of(index, case_, observed);
  }
  Diagnosis explain(const Observed& observed) const override { return diagnose(case_, observed); }
  diagnosis::Explanation explain_on(const Backend& backend, const Observed& observed) const override {
    return diagnose_shrunk(case_, observed, backend, {});
  }

  void save(const std::filesystem::path& file, Buffers /*place*/) const override { save_case(case_, file); }

  void write_expected(const std::filesystem::path& npy) const override {
    for (std::size_t i = 0; i < output_count(case_); ++i) {
      const Case single = with_only_output(case_, i);
      write_output_npy(i == 0 ? npy : file_beside(npy, single.output.name), single, expected_output(single));
    }
  }

  Observed read_result(const std::filesystem::path& npy) const override { return read_outputs_npy(npy, case_); }

 private:
  Case case_;
};

}  // namespace

KernelKind Reads::kernel_kind() const { return source_->draw(1, 0).kernel ? KernelKind::Own : KernelKind::BuiltIn; }

std::shared_ptr<const Specimen> Reads::draw(std::uint64_t seed, Index index) const {
  return std::make_shared<ReadCase>(source_->draw(seed, index));
}

FailureReport Reads::examine(const Failed& failed, const Runner& runner, const Interrupted& interrupted) const {
  Case c = *failed.specimen->as_read();
  EarlierFailures earlier;
  earlier.add(c, failed.observed);
  auto [smallest, variables] = source_->shrink(failed.seed, failed.index, [&](const Case& candidate) {
    const std::optional<Observed> seen =
        interrupted() ? std::nullopt : same_failure_of(ReadCase(candidate), failed.failure, runner);
    if (seen) earlier.add(candidate, *seen);
    return seen.has_value();
  });
  // A race on a GPU may not show twice; the failure that was seen then stands.
  const bool unchanged = smallest == c;
  const std::optional<Observed> seen_again =
      unchanged ? std::nullopt : same_failure_of(ReadCase(smallest), failed.failure, runner);
  if (seen_again) c = std::move(smallest);
  const Observed& observed = seen_again ? *seen_again : failed.observed;

  const Backend* backend = interrupted() ? nullptr : runner.backend();
  FailureReport report{.cells = all_cells(c),
                       .diagnosis = backend != nullptr ? diagnose_shrunk(c, observed, *backend, earlier).diagnosis
                                                       : diagnose(c, observed),
                       .failing = c};
  if (!variables.empty() && (unchanged || seen_again))
    report.diagnosis.lines.insert(report.diagnosis.lines.begin(), {"with", variables});
  if (seen_again || !is_case_file()) report.save = [c](const std::filesystem::path& file) { save_case(c, file); };
  return report;
}

}  // namespace tile_verify
