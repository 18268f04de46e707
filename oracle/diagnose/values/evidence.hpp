// An output beside the expected one: which cells are wrong, and samples to test a hypothesis on.
#pragma once

#include <tile_verify/result.hpp>

#include <optional>
#include <span>
#include <vector>

#include "expect/compared_output.hpp"

namespace tile_verify::diagnosis {

// One element of the output.
struct Sample {
  std::optional<Coords> cell;  // None for an element of a laid-out output that no cell lands on.
  Index element = 0;
  std::uint32_t expected = 0;
  std::uint32_t actual = 0;
  bool is_wrong = false;  // A contract may excuse bits that differ.
};

// As the judge compares two elements.
bool same_bits(const Case& c, std::uint32_t a, std::uint32_t b);

// `most` of the numbers below `count`, rising: the first ones, then the rest at uneven steps, so that no period of a
// tile or a line can hide from them. All of them where `count` allows.
std::vector<Index> spread_over(Index count, Index most);

// Borrows the case, which has one output, and a run that left it.
class Evidence {
 public:
  Evidence(const Case& c, const Observed& observed);

  const Case& of() const { return case_; }
  // Row-major indices, rising.
  std::span<const Index> wrong_cells() const { return wrong_cells_; }
  // Elements that were written although no cell lands on them.
  std::span<const Index> stray_elements() const { return stray_elements_; }
  Index wrong_count() const { return std::ssize(wrong_cells_) + std::ssize(stray_elements_); }

  // The wrong cells come before the stray elements.
  Sample wrong(Index i) const;
  std::vector<Sample> wrong_samples(Index most) const;
  // Of cells that a worker visits.
  std::vector<Sample> right_samples(Index most) const;

 private:
  Sample sample_of(std::optional<Coords> cell, Index element, bool is_wrong) const;

  const Case& case_;
  ComparedOutput output_;
  std::vector<Index> wrong_cells_;
  std::vector<Index> stray_elements_;
};

}  // namespace tile_verify::diagnosis
