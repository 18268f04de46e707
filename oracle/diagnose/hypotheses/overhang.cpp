#include "hypotheses/overhang.hpp"

#include "model/box.hpp"
#include "model/launch.hpp"
#include "support/integers.hpp"
#include "values/evidence.hpp"
#include "values/misread.hpp"

namespace tile_verify::diagnosis {
namespace {

constexpr Index kMostLandings = Index{1} << 17;

// Someone's own kernel has no stated tile, but its last vector may overhang a row.
Coords padded_extents(const Case& c) {
  Coords edges = model::leaf_edges(c);
  if (c.kernel) edges[c.space.last()] = 8;
  Coords padded;
  for (AxisId axis : c.space.ids()) padded[axis] = ceil_div(c.space[axis].extent, edges[axis]) * edges[axis];
  return padded;
}

struct Unmasked {
  Index element = 0;
  Index distance = 0;  // Outside the output's window, summed over the axes.
};

Unmasked unmasked_landing(const Case& c, const Coords& x) {
  if (!c.output.layout) return {model::row_major_index(c.space, x), 0};
  const OutputLayout& layout = *c.output.layout;
  Coords a;
  Index distance = 0;
  for (AxisId axis : c.space.ids()) {
    const model::AxisPlace place = model::place_along(c, layout.window, axis, model::bound_of(layout.dims, axis), x);
    a[axis] = place.a;
    if (place.masked) distance = saturating_add(distance, place.a == place.lo - 1 || place.a == place.hi ? 1 : 2);
  }
  return {wrapping_add(layout.offset, unbounded_offset(layout.dims, a)), distance};
}

}  // namespace

void for_each_overhanging_cell(const Case& c, const Landing& visit) {
  const Coords padded = padded_extents(c);
  // One slab for each axis: past the space along it, and inside the space along the axes before it.
  for (AxisId past : c.space.ids()) {
    Space slab = c.space;
    Index cells = 1;
    for (AxisId axis : c.space.ids()) {
      if (axis >= past) slab[axis].extent = padded[axis] - (axis == past ? c.space[axis].extent : 0);
      cells = saturating_mul(cells, slab[axis].extent);
    }
    for (Index i : spread_over(std::min(cells, Index{1} << 40), kMostLandings)) {
      Coords x = model::cell_at(slab, i);
      x[past] += c.space[past].extent;
      visit(x, unmasked_landing(c, x).element);
      // A kernel need not give a stride to an axis of extent 1.
      Coords flat = x;
      for (AxisId axis : c.space.ids()) flat[axis] *= c.space[axis].extent > 1 ? 1 : 0;
      if (flat != x) visit(x, unmasked_landing(c, flat).element);
    }
  }
}

void for_each_skipped_cell(const Case& c, const std::function<void(const Coords&, Index, Index)>& visit) {
  if (!c.output.layout) return;
  for (Index i : spread_over(c.space.cells(), kMostLandings)) {
    const Coords x = model::cell_at(c.space, i);
    const Unmasked landing = unmasked_landing(c, x);
    if (landing.distance > 0) visit(x, landing.element, landing.distance);
  }
}

}  // namespace tile_verify::diagnosis
