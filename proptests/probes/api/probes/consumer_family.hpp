// The cases of a consumer's file. Called from many threads at once.
#pragma once

#include <tile_verify/probes.hpp>

#include "families/template.hpp"
#include "probes/recipe.hpp"

namespace tile_verify::probes {

// Everything that one case depends on.
struct ProbeDraw {
  family::Member member;  // Its case has only a space: that of K, or of w.
  Recipe recipe;
};

class ConsumerFamily {
 public:
  // Throws Refused for a mistake in the file, and NothingToDraw if its preconditions reject nearly everything.
  explicit ConsumerFamily(Document document);

  const family::Template& variables() const { return template_; }
  // Nothing is drawn: the file is one case, such as a saved failure.
  bool is_one_case() const { return is_one_case_; }
  bool has_probes() const { return has_probes_; }
  // Those that the file allows, the ones whose failures are easiest to explain first.
  std::vector<Recipe> recipes() const;

  // The kinds of probe take turns.
  ProbeDraw draw(std::uint64_t seed, Index index) const;
  // A valid case. Throws Refused.
  Probe make(const ProbeDraw& draw) const;
  // Throws Refused, with the file's name, for values that are not finite.
  Reference reference_of(const Probe& probe) const;

 private:
  family::Template template_;
  std::vector<ProbeKind> kinds_;
  double score_limit_ = Recipe{}.score_limit;
  bool is_attention_ = false;
  bool has_probes_ = false;
  bool is_one_case_ = false;
};

}  // namespace tile_verify::probes
