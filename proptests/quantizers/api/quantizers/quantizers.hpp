// The subject of kernels that encode values, and are held to a recipe bit for bit.
#pragma once

#include "encoding/outputs.hpp"
#include "families/other_files.hpp"

namespace tile_verify::quantizers {

// Whether its output is a format, a narrow type, or has scales or a recipe.
bool is_quantizer(const Node& root);

class QuantizerCase : public Specimen {
 public:
  QuantizerCase(encoding::Quantizer q, family::Member member, family::Integers variables)
      : encoding_(std::move(q)), member_(std::move(member)), variables_(std::move(variables)) {}

  const encoding::Encoding& encoding() const { return encoding_; }
  const encoding::Quantizer& quantizer() const { return encoding_.quantizer(); }
  const family::Member& member() const { return member_; }
  const family::Integers& variables() const { return variables_; }
  Bytes expected_bytes(std::size_t output) const;  // One of the results that pass.

  workload::CaseWorkload workload() const override;
  const Contract& contract() const override { return quantizer().source.contract; }
  Index size() const override { return quantizer().source.space.cells(); }
  std::vector<Case> inputs() const override { return {quantizer().source, quantizer().destination()}; }
  Judgement judge(const Observed& observed) const override;
  std::uint64_t digest(Index index, const Observed& observed) const override;
  Diagnosis explain(const Observed& observed) const override { return explain(observed, nullptr, nullptr).diagnosis; }
  diagnosis::Explanation explain_on(const Backend& backend, const Observed& observed) const override {
    return explain(observed, nullptr, &backend);
  }
  diagnosis::Explanation explain(const Observed& observed, const encoding::Witness* witness,
                                 const Backend* backend) const;
  void save(const std::filesystem::path& file, Buffers place) const override;
  void write_expected(const std::filesystem::path& npy) const override;
  Observed read_result(const std::filesystem::path& npy) const override;

 private:
  std::filesystem::path file_of_output(const std::filesystem::path& npy, std::size_t i) const;

  encoding::Encoding encoding_;
  family::Member member_;  // Its case has only a space.
  family::Integers variables_;
};

class Quantizers : public Subject {
 public:
  // Throws Refused for a mistake in the file, and NothingToDraw if its preconditions reject nearly everything.
  explicit Quantizers(Document document);

  std::optional<Index> count() const override { return is_one_case_ ? std::optional<Index>(1) : std::nullopt; }
  KernelKind kernel_kind() const override;
  std::shared_ptr<const Specimen> draw(std::uint64_t seed, Index index) const override;
  FailureReport examine(const Failed& failed, const Runner& runner, const Interrupted& interrupted) const override;

  const family::Template& variables() const { return template_; }
  std::shared_ptr<const QuantizerCase> make(const family::Member& member) const;

 private:
  family::Template template_;
  bool is_one_case_ = false;
};

}  // namespace tile_verify::quantizers
