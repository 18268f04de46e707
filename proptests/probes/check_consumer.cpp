// The entry points for a test in C++.
#include <fmt/format.h>
#include <tile_verify/probes.hpp>

#include <algorithm>

#include "campaign/campaign.hpp"
#include "campaign/saved_failure.hpp"
#include "case/outputs.hpp"
#include "consumers/inputs.hpp"
#include "probes/consumers.hpp"
#include "support/spelling.hpp"

namespace tile_verify {
namespace {

class ProbeRunner : public Runner {
 public:
  explicit ProbeRunner(const ProbeLaunch& launch) : launch_(launch) {}

  std::string_view name() const override { return "callback"; }
  std::vector<Outcome> run(std::span<const Specimen* const> specimens) const override {
    std::vector<Outcome> outcomes;
    for (const Specimen* specimen : specimens) {
      const Probe& probe = dynamic_cast<const probes::ProbeCase&>(*specimen).probe();
      Observed observed{.output = consumer::initial_outputs(probe.consumer_case()).front().read_all()};
      launch_(probe, observed);
      outcomes.emplace_back(std::move(observed));
    }
    return outcomes;
  }

 private:
  const ProbeLaunch& launch_;
};

Verdict check_document(Document document, const ProbeLaunch& launch, const ProbeOptions& options) {
  const std::string name = document.name().empty() ? "consumer" : document.name();
  RunReport run = run_campaign(probes::Consumers(std::move(document)), ProbeRunner(launch),
                               {.seed = options.seed, .cases = options.cases, .threads = options.threads});
  run.name = name;
  if (run.failure && run.failure->save && !options.failures.empty()) {
    save_failure(run, {.folder = options.failures, .stem = std::filesystem::path(name).stem()});
    run.failure->replay = fmt::format("check_consumer(\"{}\", launch)", run.failure->file);
  }
  return verdict_of(run);
}

[[noreturn]] void refuse_name(std::string_view what, std::string_view name, std::span<const std::string_view> names) {
  throw BadInput(fmt::format("there is no {} {}; {}", what, excerpt(name), suggestion(name, names)));
}

}  // namespace

Index Probe::operator[](std::string_view variable) const {
  if (const auto found = variables_.find(variable); found != variables_.end()) return found->second;
  std::vector<std::string_view> names;
  for (const auto& [name, value] : variables_) names.emplace_back(name);
  refuse_name("integer variable", variable, names);
}

const Buffer& Probe::buffer_named(std::string_view name) const {
  if (const auto found = std::ranges::find(case_.buffers, name, &Buffer::name); found != case_.buffers.end())
    return *found;
  std::vector<std::string_view> names(case_.buffers.size());
  std::ranges::transform(case_.buffers, names.begin(), &Buffer::name);
  refuse_name("buffer", name, names);
}

Verdict check_consumer(const std::filesystem::path& file, const ProbeLaunch& launch, const ProbeOptions& options) {
  return check_document(Document::load(file), launch, options);
}

Verdict check_consumer_text(std::string_view text, const ProbeLaunch& launch, const ProbeOptions& options) {
  return check_document(Document::parse(text, "."), launch, options);
}

}  // namespace tile_verify
