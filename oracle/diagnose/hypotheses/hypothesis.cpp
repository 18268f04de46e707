#include "hypotheses/hypothesis.hpp"

#include "diagnose/words.hpp"
#include "expect/compare.hpp"
#include "hypotheses/source.hpp"
#include "model/floats.hpp"

namespace tile_verify::diagnosis {
namespace {

bool misread_gives(const Case& c, const Misread& misread, const Sample& sample) {
  if (!sample.cell) return false;
  const Replay replayed = replay(c, misread, *sample.cell);
  const OutputType type = c.output.type;
  // What lies outside a buffer is not known: it explains no wrong cell, and no right cell refutes it.
  if (replayed.strayed) return same_element(type, sample.expected, sample.actual);
  if (same_element(type, replayed.bits, sample.actual)) return true;
  return c.contract.any_zero_sign && type != OutputType::Code && model::output_value(type, replayed.bits) == 0 &&
         model::output_value(type, sample.actual) == 0;
}

}  // namespace

Hypotheses::Hypotheses(const Case& c) : case_(c) {
  if (c.operand.paging) add_page_hypotheses(*this);
  add_address_hypotheses(*this);
  add_field_hypotheses(*this);
  add_side_hypotheses(*this);
  add_mask_hypotheses(*this);
  add_store_hypotheses(*this);
  if (c.output.type == OutputType::Code) return;
  add_code_hypotheses(*this);
  add_arithmetic_hypotheses(*this);
}

void Hypotheses::add_misread(Cause cause, std::string reason, const Misread& misread, Depth depth) {
  add_choice(cause, depth, std::move(reason), {misread});
  all_.back().says_where = true;
  all_.back().misread = misread;
}

void Hypotheses::add_choice(Cause cause, Depth depth, std::string reason, std::vector<Misread> ways,
                            std::function<Index(const Coords&)> group) {
  if (ways.empty()) return;
  ways.resize(std::min<std::size_t>(ways.size(), Hypothesis::kMostChoices));
  const auto shared = std::make_shared<const std::vector<Misread>>(std::move(ways));
  add({.cause = cause,
       .depth = depth,
       .reason = std::move(reason),
       .gives = [&c = case_, shared](
                    const Sample& sample,
                    int choice) { return misread_gives(c, (*shared)[static_cast<std::size_t>(choice)], sample); },
       .fact = [&c = case_, shared](
                   const Sample& sample,
                   int choice) { return source_text(c, (*shared)[static_cast<std::size_t>(choice)], *sample.cell); },
       .choices = static_cast<int>(shared->size()),
       .group = std::move(group)});
}

void Hypotheses::add_symptom(Cause cause, std::string reason, std::function<bool(const Coords&, const Sample&)> test) {
  add({.cause = cause, .reason = std::move(reason), .gives = [test = std::move(test)](const Sample& sample, int) {
         return sample.cell && test(*sample.cell, sample);
       }});
}

std::vector<Coords> level_edges(const Case& c) {
  std::vector<Coords> all{c.space.extents()};
  for (const Level& level : c.levels) {
    Coords edges = all.back();
    for (const Cut& cut : level.cuts) edges[cut.axis] = cut.tile;
    if (edges != all.back()) all.push_back(edges);
  }
  return all;
}

std::vector<Index> tile_edges(const Case& c, AxisId axis) {
  std::vector<Index> edges;
  for (const Coords& level : level_edges(c)) edges.push_back(level[axis]);
  // An output that was made elsewhere may come from any tiling, whatever the case's levels say.
  for (Index edge = 2; edge <= 4096 && edge < c.space[axis].extent; edge *= 2) edges.push_back(edge);
  std::vector<Index> distinct;
  for (Index edge : edges) {
    if (edge > 1 && std::ranges::count(distinct, edge) == 0) distinct.push_back(edge);
  }
  return distinct;
}

std::vector<Index> line_widths(const Case& c) {
  return c.read.width > 1 ? std::vector{c.read.width} : std::vector<Index>{2, 4, 8, 16, 32};
}

Coords run_start(Coords x, AxisId axis, Index edge) {
  x[axis] -= x[axis] % edge;
  return x;
}

Coords tile_start(Coords x, const Coords& edges) {
  for (std::size_t i = 0; i < kMaxAxes; ++i) x.values[i] -= x.values[i] % std::max<Index>(edges.values[i], 1);
  return x;
}

}  // namespace tile_verify::diagnosis
