// Draws an output layout on which no two cells meet: padded, packed by running totals, or scattered by slot.
#include <algorithm>
#include <numeric>

#include "generator/tensors.hpp"

namespace tile_verify::generator {
namespace {

// Each row of `rows` takes the next few places along `packed`.
Index pack_by_totals(Draft& draft, OutputLayout& layout, AxisId rows, AxisId packed) {
  const Index count = draft.c.space[rows].extent;
  const Index longest = draft.c.space[packed].extent;
  std::vector<Index> totals{0};
  for (Index row = 0; row < count; ++row) {
    totals.push_back(totals.back() + (draft.choose.chance(40) ? longest : draft.choose.between(0, longest)));
  }
  const std::vector<Dim> dims{{rows, count, 1}};
  layout.window.push_back(
      {.axis = packed,
       .origin = add_index_tensor(draft, "firsts", dims, std::span(totals).first(totals.size() - 1)),
       .until = add_index_tensor(draft, "totals", dims, std::span(totals).subspan(1))});
  return totals.back();
}

Index scatter_by_slot(Draft& draft, OutputLayout& layout, AxisId axis) {
  Choices& choose = draft.choose;
  const Index count = draft.c.space[axis].extent;
  const Index room = count + choose.between(0, 3);
  std::vector<Index> slots(static_cast<std::size_t>(room));
  std::iota(slots.begin(), slots.end(), 0);
  choose.shuffle(slots);
  slots.resize(static_cast<std::size_t>(count));
  for (Index& slot : slots) {
    if (choose.chance(15)) slot = -1;
  }
  layout.window.push_back({.axis = axis, .at = add_index_tensor(draft, "slots", {{axis, count, 1}}, slots)});
  return room;
}

Index shift_and_crop(Draft& draft, OutputLayout& layout, AxisId axis) {
  Choices& choose = draft.choose;
  const Index extent = draft.c.space[axis].extent;
  AxisWindow& window = layout.window.emplace_back(AxisWindow{.axis = axis, .origin = choose.between(-2, 3)});
  if (choose.chance(30)) window.from = choose.between(0, 2);
  if (choose.chance(30)) window.until = extent - choose.between(0, 2);
  return std::max<Index>(1, extent + choose.between(-1, 3));
}

}  // namespace

void draw_output(Draft& draft) {
  Choices& choose = draft.choose;
  if (!choose.chance(25)) return;
  const Space& space = draft.c.space;
  OutputLayout layout;
  Coords bounds = space.extents();
  std::optional<AxisId> unstored;
  const std::vector<AxisId> axes = shuffled_axes(draft);
  if (axes[0] != space.last() && choose.chance(40)) {
    bounds[axes[0]] = scatter_by_slot(draft, layout, axes[0]);
  } else if (axes[0] != space.last() && choose.chance(60)) {
    bounds[axes[1]] = pack_by_totals(draft, layout, axes[0], axes[1]);
    unstored = axes[0];
  } else if (choose.chance(40)) {
    bounds[axes[0]] = shift_and_crop(draft, layout, axes[0]);
  }

  for (AxisId axis : space.ids()) {
    if (axis == unstored) continue;
    const Index inner = choose.chance(12) ? choose.between(2, 4) : 1;
    layout.dims.push_back({axis, ceil_div(bounds[axis], inner), 1});
    if (inner > 1) layout.dims.push_back({axis, inner, 1});
  }
  draw_strides(choose, layout.dims, draw_style(choose));
  const Placement placement = draw_placement(choose, layout.dims);
  layout.offset = placement.offset;
  layout.size = placement.values;
  draft.c.output.layout = std::move(layout);
}

}  // namespace tile_verify::generator
