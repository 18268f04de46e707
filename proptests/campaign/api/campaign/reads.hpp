// The subject of kernels that copy or decode an operand, and are held to the oracle bit for bit.
#pragma once

#include "campaign/case_source.hpp"
#include "campaign/subject.hpp"

namespace tile_verify {

class Reads : public Subject {
 public:
  explicit Reads(std::shared_ptr<const CaseSource> source) : source_(std::move(source)) {}

  std::optional<Index> count() const override { return source_->count(); }
  bool is_case_file() const override { return source_->is_case_file(); }
  KernelKind kernel_kind() const override;
  std::shared_ptr<const Specimen> draw(std::uint64_t seed, Index index) const override;
  void release(Index index) const override { source_->release(index); }
  FailureReport examine(const Failed& failed, const Runner& runner, const Interrupted& interrupted) const override;

 private:
  std::shared_ptr<const CaseSource> source_;
};

}  // namespace tile_verify
