// Weighs the hypotheses against the outputs of one case.
#pragma once

#include <map>

#include "hypotheses/hypothesis.hpp"

namespace tile_verify::diagnosis {

class Trial {
 public:
  // Borrows the evidence, which has a wrong element.
  explicit Trial(const Evidence& evidence);

  // More evidence, from a case that differs only in its values.
  void hear(const Evidence& rerun);

  // From a case whose page table differs too. It can only refute, since a choice of page need not carry over.
  void hear_other_pages(const Evidence& rerun, bool read_outside_a_buffer);

  bool any_fits() const;
  // Of a large case, these fit the cells that were screened.
  Suspects suspects() const;
  // The same, but in a large case only the deepest that also pass a longer test.
  Suspects confirmed_suspects() const;

 private:
  // For each group of cells, a bit for each choice that is still possible.
  using Choices = std::map<Index, std::uint64_t>;

  struct Standing {
    bool fits = true;
    bool was_a_rival = false;  // It predicted that the first wrong cell is wrong.
    Choices choices;
    std::vector<Index> witnessed_groups;
  };

  struct Candidate {
    Cause cause{};
    Depth depth{};
    double odds = 0;  // Against chance, in bits.
    std::vector<std::size_t> fitting;
  };

  static bool narrow(const Hypothesis& hypothesis, const Sample& wrong, Choices& choices);
  void weigh(const Hypotheses& hypotheses, const Evidence& evidence);
  double odds_of(std::size_t hypothesis) const;
  std::vector<Candidate> candidates() const;
  bool holds_throughout(std::size_t hypothesis) const;
  Suspect suspect_of(const Candidate& candidate) const;

  const Evidence& evidence_;
  Hypotheses hypotheses_;
  std::vector<Standing> standings_;
  std::vector<std::uint32_t> witnesses_;  // Wrong values, each counted once however many cells hold it.
  double value_surprise_ = 0;
  double pattern_surprise_ = 0;
};

}  // namespace tile_verify::diagnosis
