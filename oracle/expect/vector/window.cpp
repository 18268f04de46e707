#include "vector/window.hpp"

#include <algorithm>

namespace tile_verify::vectorised {
namespace {

// Origins and limits may be any i64, so their sums need more bits.
using Wide = __int128;

constexpr Wide kUnbounded = Wide{1} << 100;

Window::Bounds bounds_of(const Space& space, std::span<const Dim> dims) {
  Window::Bounds bounds;
  for (AxisId axis : space.ids()) bounds[axis] = extent_along(dims, axis);
  return bounds;
}

}  // namespace

Window::Window(const Space& space, const Sources& sources, std::span<const AxisWindow> listed, const Bounds& bounds,
               AxisId row_axis)
    : row_axis_(row_axis) {
  static const AxisWindow kPlain;
  for (AxisId axis : space.ids()) {
    const auto found = std::ranges::find(listed, axis, &AxisWindow::axis);
    if (found == listed.end() && bounds[axis].value_or(space[axis].extent) >= space[axis].extent) continue;
    const AxisWindow& window = found == listed.end() ? kPlain : *found;
    rules_.reserve(space.rank());
    rules_.push_back({.axis = axis,
                      .bound = bounds[axis],
                      .clamps = window.boundary == Boundary::Clamp,
                      .absolute = window.at.has_value(),
                      .origin = window.at ? IndexReader(sources, *window.at) : IndexReader(sources, window.origin),
                      .from = IndexReader(sources, window.from)});
    if (window.until) rules_.back().until.emplace(sources, *window.until);
  }
}

WindowedRow Window::row_from(const Coords& x, Index steps) const {
  const Index first = x[row_axis_];
  WindowedRow row{.a = x, .inside = {first, first + steps}};
  for (const Rule& rule : rules_) {
    const Wide a = Wide{rule.origin.at(x)} + (rule.absolute ? 0 : x[rule.axis]);
    const Wide lo = std::max<Index>(0, rule.from.at(x));
    Wide hi = rule.bound ? *rule.bound : kUnbounded;
    if (rule.until) hi = std::min<Wide>(hi, rule.until->at(x));

    if (hi <= lo || (rule.axis != row_axis_ && !rule.clamps && (a < lo || a >= hi))) {
      row.masked.set(place_of(rule.axis));
      continue;
    }
    // Without a bound no tensor names the axis, and its coordinate, which may be huge, is not needed.
    const auto clamped = [&](Wide value) { return rule.bound ? static_cast<Index>(std::clamp(value, lo, hi - 1)) : 0; };
    row.a[rule.axis] = clamped(a);
    if (rule.axis != row_axis_) continue;
    const auto steps_to = [&](Wide limit) { return static_cast<Index>(std::clamp<Wide>(limit - a, 0, steps)); };
    row.inside = {first + steps_to(lo), first + steps_to(hi)};
    row.clamps = rule.clamps;
    row.lowest = clamped(lo);
    row.highest = clamped(hi);
  }
  return row;
}

Window operand_window(const Case& c, const Sources& sources, AxisId row_axis) {
  Window::Bounds bounds = bounds_of(c.space, c.operand.values.codes.dims);
  if (const auto& paging = c.operand.paging) {
    bounds[paging->sequence] = paging->table.dims[0].extent;
    *bounds[paging->position] *= paging->table.dims[1].extent;
  }
  return {c.space, sources, c.operand.window, bounds, row_axis};
}

Window output_window(const Case& c, const Sources& sources, AxisId row_axis) {
  if (!c.output.layout) return {c.space, sources, {}, {}, row_axis};
  return {c.space, sources, c.output.layout->window, bounds_of(c.space, c.output.layout->dims), row_axis};
}

PageTable::PageTable(const Operand& operand, const Sources& sources)
    : paging_(*operand.paging),
      entries_(sources[paging_.table.buffer]),
      pages_(*extent_along(operand.values.codes.dims, paging_.sequence)),
      page_size_(*extent_along(operand.values.codes.dims, paging_.position)) {
  if (paging_.row_start) row_start_.emplace(sources, *paging_.row_start);
}

Index PageTable::resolve(Coords& a) const {
  const Tensor& table = paging_.table;
  Index& sequence = a[paging_.sequence];
  Index& position = a[paging_.position];
  Index index = table.offset + sequence * table.dims[0].stride + position / page_size_ * table.dims[1].stride;
  if (row_start_) {
    const Index last = entries_.size() * 8 / bits_of(table.type) - 1;
    index = static_cast<Index>(std::clamp<Wide>(Wide{index} + row_start_->at(a), 0, last));
  }
  const Index entry = entries_.integer(table.type, index);
  sequence = entry >= 0 && entry < pages_ ? entry : pages_ - 1;
  position %= page_size_;
  return page_size_ - position;
}

}  // namespace tile_verify::vectorised
