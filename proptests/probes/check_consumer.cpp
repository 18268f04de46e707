// The entry points for a test in C++.
#include <tile_verify/probes.hpp>

#include "campaign/callback_check.hpp"
#include "case/outputs.hpp"
#include "consumers/inputs.hpp"
#include "families/other_files.hpp"
#include "probes/consumers.hpp"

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
      Observed observed;
      for (const Buffer& output : consumer::initial_outputs(probe.consumer_case()))
        observed.pieces.push_back({{0, output.read_all()}});
      if (observed.pieces.size() == 1) observed = {.output = std::move(observed.pieces[0][0].bytes)};
      launch_(probe, observed);
      outcomes.emplace_back(std::move(observed));
    }
    return outcomes;
  }

 private:
  const ProbeLaunch& launch_;
};

}  // namespace

Index Probe::operator[](std::string_view variable) const { return family::integer_named(variables_, variable); }

const Buffer& Probe::buffer_named(std::string_view name) const { return family::buffer_named(case_.buffers, name); }

Verdict check_consumer(const std::filesystem::path& file, const ProbeLaunch& launch, const ProbeOptions& options) {
  return check_by_callback<probes::Consumers>("consumer", Document::load(file), ProbeRunner(launch), options);
}

Verdict check_consumer_text(std::string_view text, const ProbeLaunch& launch, const ProbeOptions& options) {
  return check_by_callback<probes::Consumers>("consumer", Document::parse(text, "."), ProbeRunner(launch), options);
}

}  // namespace tile_verify
