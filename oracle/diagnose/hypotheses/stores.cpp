// A store is missing, or is made for a cell that has no place in the output.
#include <fmt/format.h>

#include <map>

#include "diagnose/words.hpp"
#include "hypotheses/hypothesis.hpp"
#include "hypotheses/overhang.hpp"
#include "model/text.hpp"

namespace tile_verify::diagnosis {
namespace {

// By the element that each lands on.
using Intruders = std::multimap<Index, Coords>;

// Every wrong element holds what one of these cells would store: its value, or a masked cell's.
void add_intruders(Hypotheses& list, Cause cause, Depth depth, std::string reason, Intruders cells) {
  if (cells.empty()) return;
  const Case& c = list.of();
  const auto intruder = [&c, cells = std::make_shared<const Intruders>(std::move(cells))](const Sample& sample) {
    const auto [first, end] = cells->equal_range(sample.element);
    const auto found = std::find_if(first, end, [&](const auto& cell) {
      const Replay replayed = replay(c, {}, cell.second);
      return (!replayed.strayed && same_bits(c, replayed.bits, sample.actual)) ||
             (sample.actual == 0 && !model::inside(c.space, cell.second));
    });
    return found != end && sample.actual != unwritten_bits(c) ? &found->second : nullptr;
  };
  list.add({.cause = cause,
            .depth = depth,
            .reason = std::move(reason),
            .gives = [intruder](const Sample& sample, int) { return intruder(sample) != nullptr; },
            .fact =
                [&c, intruder](const Sample& sample, int) {
                  return fmt::format("cell ({}) was stored there", model::cell_text(c.space, *intruder(sample)));
                }});
}

void add_skipped_cells(Hypotheses& list) {
  Intruders at_edge;
  Intruders all;
  for_each_skipped_cell(list.of(), [&](const Coords& x, Index element, Index distance) {
    all.emplace(element, x);
    if (distance == 1) at_edge.emplace(element, x);
  });
  // Where every masked cell lies at the edge, nothing shows that the mask was applied at all.
  const Depth depth = at_edge.size() < all.size() ? Depth::Mechanism : Depth::Symptom;
  add_intruders(list, Cause::MaskEdge, depth, "the output's window is one too wide", std::move(at_edge));
  add_intruders(list, Cause::IgnoredMask, Depth::Symptom, "the output's window was not applied", std::move(all));
}

}  // namespace

void add_store_hypotheses(Hypotheses& list) {
  const Case& c = list.of();
  list.add_symptom(Cause::NeverWritten,
                   "nothing was stored to the wrong cells: they hold the bytes that the output began with",
                   [&c](const Coords&, const Sample& sample) { return sample.actual == unwritten_bits(c); });
  Intruders overhang;
  for_each_overhanging_cell(c, [&](const Coords& x, Index element) {
    if (element >= 0 && element < output_elements(c)) overhang.emplace(element, x);
  });
  add_intruders(list, Cause::TailStore, Depth::Symptom,
                "the last tile's store is not masked where it overhangs the space", std::move(overhang));
  add_skipped_cells(list);
}

}  // namespace tile_verify::diagnosis
