// Hypotheses about wrong values. Each borrows its case.
#pragma once

#include "cause.hpp"
#include "values/evidence.hpp"
#include "values/misread.hpp"

namespace tile_verify::diagnosis {

// A hypothesis may leave a choice open, such as which page was read. It fits where, in each group of wrong cells, one
// choice gives every cell its actual bits.
struct Hypothesis {
  static constexpr int kMostChoices = 64;

  Cause cause{};
  Depth depth = Depth::Symptom;
  std::string reason;  // What the kernel did; may be empty.
  std::function<bool(const Sample&, int choice)> gives;
  std::function<std::string(const Sample&, int choice)> fact;  // What the cell holds; may be null.
  int choices = 1;
  std::function<Index(const Coords&)> group;  // Null where the cells are one group.
  bool says_where = false;                    // It claims that the other cells are right, so they test it too.
  std::optional<Misread> misread;  // Where there is one for every cell; its loads may also explain a stray read.
};

// The list depends on a case's shape and its index tensors, never on its values.
class Hypotheses {
 public:
  explicit Hypotheses(const Case& c);

  const Case& of() const { return case_; }
  std::span<const Hypothesis> all() const { return all_; }

  void add(Hypothesis hypothesis) { all_.push_back(std::move(hypothesis)); }
  // The kernel reads every cell in this way.
  void add_misread(Cause cause, std::string reason, const Misread& misread, Depth depth = Depth::Mechanism);
  // The kernel reads each group of wrong cells in one of these ways.
  void add_choice(Cause cause, Depth depth, std::string reason, std::vector<Misread> ways,
                  std::function<Index(const Coords&)> group = {});
  // Every wrong cell passes this test.
  void add_symptom(Cause cause, std::string reason, std::function<bool(const Coords&, const Sample&)> test);

 private:
  const Case& case_;
  std::vector<Hypothesis> all_;
};

void add_page_hypotheses(Hypotheses& list);
void add_address_hypotheses(Hypotheses& list);
void add_field_hypotheses(Hypotheses& list);
void add_side_hypotheses(Hypotheses& list);
void add_mask_hypotheses(Hypotheses& list);
void add_store_hypotheses(Hypotheses& list);
void add_code_hypotheses(Hypotheses& list);
void add_arithmetic_hypotheses(Hypotheses& list);

// The edges that a tile may have along an axis: the levels' and the whole extent, or for someone's own kernel a guess.
std::vector<Index> tile_edges(const Case& c, AxisId axis);

// The widths that a line may have, above 1.
std::vector<Index> line_widths(const Case& c);

// The first cell of the run of `edge` cells along `axis` that holds x.
Coords run_start(Coords x, AxisId axis, Index edge);
Coords tile_start(Coords x, const Coords& edges);

// The edges of the tiles at each level, outermost first.
std::vector<Coords> level_edges(const Case& c);

}  // namespace tile_verify::diagnosis
