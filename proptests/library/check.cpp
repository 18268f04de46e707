#include <tile_verify/case_file.hpp>
#include <tile_verify/check.hpp>

#include "campaign/backend_runner.hpp"
#include "campaign/campaign.hpp"
#include "campaign/reads.hpp"
#include "campaign/sources.hpp"
#include "case/outputs.hpp"
#include "drawn_shapes.hpp"
#include "families/family.hpp"

namespace tile_verify {
namespace {

class CallbackBackend : public Backend {
 public:
  explicit CallbackBackend(const Launcher& launch) : launch_(launch) {}

  std::string_view name() const override { return "callback"; }
  Outcome run(const Case& c, const RunOptions& /*options*/) const override {
    if (!c.more_outputs.empty() || output_elements(c) > limits::kOutputElements)
      return NotRun{"a launcher gives one output, of at most 2^32 elements"};
    Observed observed{.output = initial_output(c).read_all()};
    launch_(c, observed);
    return observed;
  }

 private:
  const Launcher& launch_;
};

class ConstrainedCases : public CaseSource {
 public:
  explicit ConstrainedCases(const Constraints& constraints) : constraints_(constraints) {}

  Case draw(std::uint64_t seed, Index index) const override { return generate_case(seed, index, constraints_); }
  Shrunk shrink(std::uint64_t seed, Index index, const StillFails& still_fails) const override {
    return {tile_verify::shrink(draw(seed, index),
                                [&](const Case& c) { return meets(c, constraints_) && still_fails(c); })};
  }

 private:
  const Constraints& constraints_;
};

// The caller's kernel may know this one shape only.
class UnshrunkCase : public CaseFile {
 public:
  using CaseFile::CaseFile;
  Shrunk shrink(std::uint64_t seed, Index index, const StillFails& /*still_fails*/) const override {
    return {draw(seed, index)};
  }
};

Verdict check_source(std::string name, std::shared_ptr<const CaseSource> source, const Launcher& launch,
                     const CheckOptions& options) {
  const CallbackBackend backend(launch);
  RunReport run = run_campaign(Reads(std::move(source)), BackendRunner(backend),
                               {.seed = options.seed, .cases = options.cases, .threads = options.threads});
  run.name = std::move(name);
  return verdict_of(run);
}

}  // namespace

Verdict check(const Shapes& shapes, const Launcher& launch, const CheckOptions& options) {
  return check_source("drawn", std::make_shared<DrawnShapes>(shapes), launch, options);
}

Verdict check(const std::filesystem::path& file, const Launcher& launch, const CheckOptions& options) {
  if (const std::shared_ptr<CaseSource> family = open_family(file)) return check_source(file, family, launch, options);
  return check_source(file, std::make_shared<UnshrunkCase>(load_case(file)), launch, options);
}

Verdict check(const Constraints& constraints, const Launcher& launch, const CheckOptions& options) {
  return check_source("generated", std::make_shared<ConstrainedCases>(constraints), launch, options);
}

Launcher launch_on(const Backend& backend) {
  return [&backend](const Case& c, Observed& run) {
    Outcome outcome = backend.run(c, {});
    if (const auto* not_run = std::get_if<NotRun>(&outcome)) throw BackendUnavailable(not_run->reason);
    run = std::get<Observed>(std::move(outcome));
  };
}

}  // namespace tile_verify
