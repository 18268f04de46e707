// An output beside what it should hold, whether a run gave it whole or in pieces.
#pragma once

#include <tile_verify/result.hpp>

namespace tile_verify {

// One output of a case, and what a run did, as if the case had no other.
struct OutputRun {
  Case single;
  Observed observed;  // With `pieces` only for a sparse output.
};

// For a run that has `pieces`. What lies in the cells of one output is hidden from the others in its buffer.
std::vector<OutputRun> split_by_output(const Case& c, const Observed& observed);

// Whether the run left an output for each of the case's, of its size.
bool has_output(const Case& c, const Observed& observed);

// Of a case with one output. It borrows both.
class ComparedOutput {
 public:
  ComparedOutput(const Case& c, const Observed& observed);

  // For an element that a cell lands on, or a wrong one.
  std::uint32_t expected(Index element) const;
  std::uint32_t actual(Index element) const;
  std::vector<Index> wrong_elements() const;  // Rising, and without those that the contract excuses.

 private:
  // Elements that lie side by side in the output, and in the packed copies below.
  struct Stretch {
    Index first = 0;
    Index end = 0;
    Index packed = 0;
  };

  void pack(std::span<const Patch> pieces);
  Index packed_place(Index element) const;
  std::span<const std::uint8_t> packed_actual() const { return observed_.pieces.empty() ? observed_.output : actual_; }

  const Case& case_;
  const Observed& observed_;
  std::vector<Stretch> stretches_;
  Bytes expected_;
  Bytes actual_;  // Only of a sparse output.
};

// In any of the outputs. Throws BadInput unless has_output().
bool has_wrong_values(const Case& c, const Observed& observed);

}  // namespace tile_verify
