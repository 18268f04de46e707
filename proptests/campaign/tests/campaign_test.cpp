#include <catch2/catch.hpp>
#include <tile_verify/case_file.hpp>
#include <tile_verify/generate.hpp>

#include <atomic>
#include <cmath>

#include "campaign/backend_runner.hpp"
#include "campaign/campaign.hpp"
#include "campaign/reads.hpp"
#include "campaign/saved_failure.hpp"
#include "campaign/sources.hpp"
#include "expect/compare.hpp"
#include "support/files.hpp"

using namespace tile_verify;

namespace {

// Gives the oracle's own output, after `tamper` has had its way with it.
class FakeBackend : public Backend {
 public:
  using Tamper = std::function<void(const Case&, Outcome&)>;
  explicit FakeBackend(
      Tamper tamper = [](const Case&, Outcome&) {}, std::size_t batch = 1)
      : tamper_(std::move(tamper)), batch_(batch) {}

  std::string_view name() const override { return "fake"; }
  std::size_t batch_size() const override { return batch_; }
  Outcome run(const Case& c, const RunOptions&) const override {
    Outcome outcome = Observed{.output = expected_output(c)};
    tamper_(c, outcome);
    return outcome;
  }

 private:
  Tamper tamper_;
  std::size_t batch_;
};

RunReport campaign_on(const Backend& backend, const CampaignOptions& options) {
  static const Reads generated(
      std::make_shared<GeneratedCases>([](std::uint64_t seed, Index index) { return generate_case(seed, index); }));
  return run_campaign(generated, BackendRunner(backend), options);
}

// Traps on a codebook with two cells or more, and gives a wrong value on the barest one, which only shrinking makes.
void break_codebooks(const Case& c, Outcome& outcome) {
  auto& observed = std::get<Observed>(outcome);
  if (!c.operand.values.codebook) return;
  if (c.space.cells() > 1) observed.faults.push_back({FaultKind::Trap});
  if (c.levels.empty() && !c.output.layout && c.read == Read{} && c.plane_width == 32) observed.output[0] ^= 1;
}

}  // namespace

TEST_CASE("a report is the same at every thread count and batch size") {
  for (const FakeBackend::Tamper& tamper :
       {FakeBackend::Tamper(break_codebooks), FakeBackend::Tamper([](const Case&, Outcome&) {})}) {
    const std::string alone =
        run_text(campaign_on(FakeBackend(tamper), {.cases = 300, .threads = 1, .coverage = true}));
    CHECK(run_text(campaign_on(FakeBackend(tamper), {.cases = 300, .threads = 4, .coverage = true})) == alone);
    CHECK(run_text(campaign_on(FakeBackend(tamper, 7), {.cases = 300, .threads = 3, .coverage = true})) == alone);
  }
}

TEST_CASE("shards together run exactly the unsharded cases") {
  const RunReport whole = campaign_on(FakeBackend(), {.cases = 100});
  RunReport sum;
  for (Index shard = 0; shard < 3; ++shard) {
    const RunReport part = campaign_on(FakeBackend(), {.cases = 100, .shard = {shard, 3}});
    sum.passed += part.passed;
    sum.digest += part.digest;
  }
  CHECK(sum.passed == 100);
  CHECK(sum.digest == whole.digest);
  CHECK(campaign_on(FakeBackend(), {.seed = 2, .cases = 100}).digest != whole.digest);
}

TEST_CASE("shrinking keeps the kind of failure, and the saved case replays it") {
  RunReport run = campaign_on(FakeBackend(break_codebooks), {.cases = 1000});
  REQUIRE(run.failure);
  CHECK(run.failure->kind == "trap");
  CHECK(run.failure->cells == 2);
  CHECK(run.passed == run.failure->case_index);

  const testing::ScratchFolder folder;
  save_failure(run, {.folder = folder.path() / "new", .stem = "../up"});
  const std::filesystem::path saved = run.failure->file;
  CHECK(saved.parent_path() == folder.path() / "new");
  const Reads replayed(std::make_shared<CaseFile>(load_case(saved)));
  CHECK(run_campaign(replayed, BackendRunner(FakeBackend(break_codebooks)), {}).failure->diagnosis.lines ==
        run.failure->diagnosis.lines);
}

TEST_CASE("a saved failure never replaces a different one") {
  const testing::ScratchFolder folder;
  const auto saved_as = [&](const std::string& text) {
    RunReport run{.failure = FailureReport{.save = [&](const std::filesystem::path& file) {
                    folder.write(file.filename().string(), text);
                  }}};
    save_failure(run, {.folder = folder.path(), .stem = "a"});
    return std::filesystem::path(run.failure->file).filename().string();
  };
  CHECK(saved_as("first") == "a-0.json");
  CHECK(saved_as("second") == "a-0-2.json");
  CHECK(saved_as("first") == "a-0.json");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 2);
}

TEST_CASE("a case that was not run is counted, never passed") {
  const RunReport run =
      campaign_on(FakeBackend([](const Case&, Outcome& outcome) { outcome = NotRun{"no room"}; }), {.cases = 9});
  CHECK(run.not_run.at("no room") == 9);
  CHECK(run.status() == RunStatus::NoVerdict);
}

TEST_CASE("an interrupted campaign is no pass, and one that ran out of time is") {
  std::atomic<int> asked = 0;
  const RunReport stopped = campaign_on(FakeBackend(), {.cases = 1000, .interrupted = [&] { return ++asked > 5; }});
  CHECK(stopped.passed == 5);
  CHECK(stopped.status() == RunStatus::NoVerdict);
  CHECK(campaign_on(FakeBackend(), {.seed = 2, .time = std::chrono::seconds(0)}).status() == RunStatus::Passed);
}

TEST_CASE("the judged cells are those that a wrong value fails, and a run with none has no verdict") {
  Index empty = 0;
  for (Index index = 0; index < 300; ++index) {
    Case c = generate_case(5, index);
    if (output_elements(c) > 4096 || c.output.type == OutputType::Code) continue;
    // With these, every written cell differs from an unwritten one.
    c.operand.values.bias = F32::of(std::nanf(""));
    const Bytes expected = expected_output(c);
    const auto written = std::ssize(wrong_elements(c, expected, Bytes(expected.size(), kUnwrittenByte)));
    const RunReport run = run_campaign(Reads(std::make_shared<CaseFile>(c)), BackendRunner(FakeBackend()), {});
    CAPTURE(index);
    CHECK(run.cells == written);
    CHECK(run.status() == (written > 0 ? RunStatus::Passed : RunStatus::NoVerdict));
    empty += written == 0 ? 1 : 0;
  }
  CHECK(empty > 0);
}

TEST_CASE("an allowed fault is counted and stops nothing, and recording goes on past the others") {
  const FakeBackend faulty([](const Case& c, Outcome& outcome) {
    auto& faults = std::get<Observed>(outcome).faults;
    faults.push_back({.kind = FaultKind::SharedRace, .source = "k.cu:3", .count = 2});
    if (c.operand.paging) faults.push_back({.kind = FaultKind::Misaligned, .source = "k.cu:9"});
  });
  const Allowance race{FaultKind::SharedRace, "", "k.cu:3", "equal values"};
  const RunReport allowed = campaign_on(faulty, {.cases = 50, .allow = {race, {FaultKind::Misaligned}}});
  CHECK(allowed.digest == campaign_on(FakeBackend(), {.cases = 50}).digest);
  CHECK(allowed.allowed_by_caller.uses().at(0).faults == 100);

  const RunReport stopped = campaign_on(faulty, {.cases = 50, .allow = {race}});
  REQUIRE(stopped.failure);
  CHECK(stopped.failure->kind == "misaligned access");
  CHECK_THAT(run_text(stopped), !Catch::Contains("k.cu:3"));

  Index recorded = 0;
  const RunReport recording =
      campaign_on(faulty, {.cases = 50, .allow = {race}, .record_fault = [&](const Fault&) { ++recorded; }});
  CHECK(recorded == allowed.allowed_by_caller.uses().at(1).faults);
  CHECK(recorded > 1);
  CHECK(run_text(recording) == run_text(stopped));
}

TEST_CASE("a failure can be saved as it was drawn, before it is shrunk") {
  const testing::ScratchFolder folder;
  const auto save = [&](const FailureReport& drawn) { drawn.save(folder.path() / "drawn.json"); };
  const RunReport run = campaign_on(FakeBackend(break_codebooks), {.cases = 1000, .before_shrinking = save});
  CHECK(load_case(folder.path() / "drawn.json").space.cells() == run.failure->cells_drawn);
  CHECK(run.failure->cells < run.failure->cells_drawn);
}
