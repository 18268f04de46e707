#include "model/window.hpp"

#include "model/paging.hpp"
#include "support/integers.hpp"

namespace tile_verify::model {
namespace {

template <class BoundOf>
Place place_in(const Case& c, std::span<const AxisWindow> window, const BoundOf& bound_along, const Coords& x) {
  Place place;
  for (AxisId axis : c.space.ids()) {
    const AxisPlace along = place_along(c, window, axis, bound_along(axis), x);
    place.a[axis] = along.a;
    if (along.masked) place.masked.insert(axis);
  }
  return place;
}

}  // namespace

const AxisWindow* window_along(std::span<const AxisWindow> window, AxisId axis) {
  const auto found = std::ranges::find(window, axis, &AxisWindow::axis);
  return found == window.end() ? nullptr : &*found;
}

AxisPlace place_along(const Case& c, std::span<const AxisWindow> window, AxisId axis, std::optional<Index> bound,
                      const Coords& x) {
  AxisPlace place{.a = x[axis], .hi = bound};
  const AxisWindow* listed = window_along(window, axis);
  if (listed != nullptr) {
    place.a = listed->at ? integer_at(c, *listed->at, x) : saturating_add(x[axis], integer_at(c, listed->origin, x));
    place.lo = std::max<Index>(0, integer_at(c, listed->from, x));
    if (listed->until) place.hi = std::min(bound.value_or(kIndexMax), integer_at(c, *listed->until, x));
  }
  if (listed != nullptr && listed->boundary == Boundary::Clamp) {
    place.masked = place.hi && *place.hi <= place.lo;
    if (!place.masked) place.a = std::clamp(place.a, place.lo, place.hi ? *place.hi - 1 : kIndexMax);
  } else {
    place.masked = place.a < place.lo || (place.hi && place.a >= *place.hi);
  }
  return place;
}

std::optional<Index> operand_bound(const Operand& operand, AxisId axis) {
  if (operand.paging && axis == operand.paging->sequence) return pool_of(operand).rows;
  if (operand.paging && axis == operand.paging->position) {
    const Pool pool = pool_of(operand);
    return saturating_mul(pool.columns, pool.page_size);
  }
  return bound_of(operand.values.codes.dims, axis);
}

Place windowed_place(const Case& c, const Coords& x) {
  return place_in(c, c.operand.window, [&](AxisId axis) { return operand_bound(c.operand, axis); }, x);
}

std::optional<Index> output_element(const Case& c, const Coords& x) {
  if (!c.output.layout) return row_major_index(c.space, x);
  const OutputLayout& layout = *c.output.layout;
  const Place place = place_in(c, layout.window, [&](AxisId axis) { return bound_of(layout.dims, axis); }, x);
  if (!place.masked.empty()) return std::nullopt;
  return layout.offset + offset_of(layout.dims, place.a);
}

}  // namespace tile_verify::model
