// The sources of cases that the general shrinker serves.
#pragma once

#include <tile_verify/shrink.hpp>

#include "campaign/case_source.hpp"
#include "files/model_file.hpp"

namespace tile_verify {

class ShrinkableSource : public CaseSource {
 public:
  Shrunk shrink(std::uint64_t seed, Index index, const StillFails& still_fails) const override {
    return {tile_verify::shrink(draw(seed, index), still_fails)};
  }
};

class GeneratedCases : public ShrinkableSource {
 public:
  using Generator = std::function<Case(std::uint64_t seed, Index index)>;
  explicit GeneratedCases(Generator generate) : generate_(std::move(generate)) {}

  Case draw(std::uint64_t seed, Index index) const override { return generate_(seed, index); }

 private:
  Generator generate_;
};

class CaseFile : public ShrinkableSource {
 public:
  explicit CaseFile(Case c) : case_(std::move(c)) {}

  std::optional<Index> count() const override { return 1; }
  Case draw(std::uint64_t /*seed*/, Index /*index*/) const override { return case_; }
  bool is_case_file() const override { return true; }

 private:
  Case case_;
};

// One tensor of a model, in chunks of rows, so that a large file needs little memory.
class TensorChunks : public ShrinkableSource {
 public:
  TensorChunks(std::shared_ptr<const ModelFile> model, ModelTensor tensor);

  std::optional<Index> count() const override;
  Case draw(std::uint64_t seed, Index index) const override;
  void release(Index index) const override;

 private:
  Index rows_in(Index chunk) const;

  std::shared_ptr<const ModelFile> model_;
  ModelTensor tensor_;
  Index chunk_rows_;
};

}  // namespace tile_verify
