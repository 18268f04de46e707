// The subject of kernels that sum what they read, and are held to a reference with a bound.
#pragma once

#include "campaign/subject.hpp"
#include "probes/consumer_family.hpp"

namespace tile_verify::probes {

// Whether it has an operation at its root. A misspelled one counts, so that its refusal can name the right word.
bool is_consumer(const Node& root);

class ProbeCase : public Specimen {
 public:
  ProbeCase(const ConsumerFamily& family, ProbeDraw draw);  // Throws Refused.

  const ProbeDraw& draw() const { return draw_; }
  const Probe& probe() const { return probe_; }

  workload::CaseWorkload workload() const override;
  const Contract& contract() const override { return contract_; }
  Index size() const override { return draw_.member.made.space.cells(); }
  std::string_view size_unit() const override { return "input cell"; }
  std::vector<Case> inputs() const override;
  Judgement judge(const Observed& observed) const override;
  std::uint64_t digest(Index index, const Observed& observed) const override;
  Diagnosis explain(const Observed& observed) const override;
  diagnosis::Explanation explain_on(const Backend& backend, const Observed& observed) const override;
  void save(const std::filesystem::path& file, Buffers place) const override;
  void write_expected(const std::filesystem::path& npy) const override;
  Observed read_result(const std::filesystem::path& npy) const override;

 private:
  ProbeDraw draw_;
  Probe probe_;
  Reference reference_;
  Contract contract_;
};

class Consumers : public Subject {
 public:
  explicit Consumers(Document document) : family_(std::move(document)) {}  // Throws as its family does.

  std::optional<Index> count() const override { return family_.is_one_case() ? std::optional<Index>(1) : std::nullopt; }
  KernelKind kernel_kind() const override;
  std::shared_ptr<const Specimen> draw(std::uint64_t seed, Index index) const override;
  FailureReport examine(const Failed& failed, const Runner& runner, const Interrupted& interrupted) const override;

 private:
  ConsumerFamily family_;
};

}  // namespace tile_verify::probes
