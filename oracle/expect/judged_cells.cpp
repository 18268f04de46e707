#include "expect/judged_cells.hpp"

#include <set>
#include <utility>

#include "case/outputs.hpp"
#include "expect/contract.hpp"
#include "model/paging.hpp"
#include "model/parts.hpp"
#include "model/walk.hpp"

namespace tile_verify {
namespace {

bool may_mask(const Case& c, std::span<const AxisWindow> window, std::optional<Index> bound, AxisId axis) {
  return model::window_along(window, axis) != nullptr || (bound && *bound < c.space[axis].extent);
}

// The axes along which two cells may differ in whether they are judged.
model::AxisSet deciding_axes(const Case& c) {
  if (c.contract.scale_codes) return model::AxisSet::all();
  model::AxisSet axes;
  const auto add_window = [&](std::span<const AxisWindow> window, const auto& bound_along) {
    for (AxisId axis : c.space.ids()) {
      if (may_mask(c, window, bound_along(axis), axis)) axes.insert(axis);
    }
    for (const AxisWindow& along : window) {
      model::for_each_window_tensor(
          along, {}, [&](const Tensor& tensor, const model::Path&) { axes.insert(model::axes_of(tensor.dims)); });
    }
  };
  if (c.output.masked == Masked::Untouched)
    add_window(c.operand.window, [&](AxisId axis) { return model::operand_bound(c.operand, axis); });
  if (const auto& layout = c.output.layout)
    add_window(layout->window, [&](AxisId axis) { return model::bound_of(layout->dims, axis); });
  return axes;
}

bool is_judged_cell(const Case& c, const Coords& x) {
  if (!model::output_element(c, x)) return false;
  if (c.output.masked == Masked::Untouched && !model::windowed_place(c, x).masked.empty()) return false;
  return !may_hold_anything(c.contract, c, x);
}

// Routes may visit a leaf twice.
Index judged_among_visited(const Case& c) {
  std::set<Index> leaves;
  Index cells = 0;
  model::for_each_visit(c, [&](const Visit& visit) {
    if (!leaves.insert(model::row_major_index(c.space, visit.leaf)).second) return;
    model::for_each_cell(c.space, visit.leaf, model::leaf_edges(c),
                         [&](const Coords& x) { cells += is_judged_cell(c, x); });
  });
  return cells;
}

Index judged_in_one_output(const Case& c) {
  if (!model::visits_every_cell_once(c)) return judged_among_visited(c);
  const model::AxisSet deciding = deciding_axes(c);
  Coords edges = c.space.extents();
  Index alike = 1;
  for (AxisId axis : c.space.ids()) {
    if (!deciding.contains(axis)) alike *= std::exchange(edges[axis], 1);
  }
  Index cells = 0;
  model::for_each_cell(c.space, Coords{}, edges, [&](const Coords& x) { cells += is_judged_cell(c, x) ? alike : 0; });
  return cells;
}

}  // namespace

Index judged_cells(const Case& c) {
  Index cells = 0;
  for_each_output(c, [&](const Case& single) { cells += judged_in_one_output(single); });
  return cells;
}

}  // namespace tile_verify
