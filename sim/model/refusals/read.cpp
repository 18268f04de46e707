// Refusals of a line width or a guard that the operand cannot have.
#include "model/refusals/checks.hpp"
#include "model/window.hpp"
#include "serves.hpp"

namespace tile_verify::model {
namespace {

constexpr Path kWidthPath{"read.width"};
constexpr Path kGuardPath{"read.guard"};

void check_served(const Case& c) {
  std::vector<LabelledDim> labelled;
  AxisSet seen;
  for (const Dim& dim : c.operand.values.codes.dims) {
    labelled.push_back({dim.extent, dim.stride, dim.axis, seen.contains(dim.axis)});
    seen.insert(dim.axis);
  }
  if (const auto misfit = misfit_of(labelled, std::array{Piece{c.space.last(), c.read.width}})) {
    refuse(Refusal::WidthNotServed, kWidthPath, "the operand has no lines of {} along '{}' ({})", c.read.width,
           c.space[c.space.last()].name, describe(*misfit));
  }
}

// The memory that `serves` found must also hold the line's values in their own order.
void check_line_in_order(const Case& c) {
  const Index width = c.read.width;
  Index run = 1;
  for (const Dim& dim : c.operand.values.codes.dims | std::views::reverse) {
    if (dim.axis != c.space.last() || dim.extent <= 1 || run >= width) continue;
    if (dim.stride != run) {
      refuse(Refusal::WidthNotServed, kWidthPath, "a line of {} needs stride {} where the operand has {}", width, run,
             dim.stride);
    }
    run = saturating_mul(run, dim.extent);
  }
  if (run % width != 0)
    refuse(Refusal::WidthNotServed, kWidthPath, "runs of {} values are not whole lines of {}", run, width);
}

void check_line_aligned(const Case& c) {
  const Encoded& values = c.operand.values;
  if (values.codes.offset % c.read.width != 0) {
    refuse(Refusal::WidthNotServed, kWidthPath, "the operand's offset {} is no multiple of {}", values.codes.offset,
           c.read.width);
  }
  for (const Dim& dim : values.codes.dims) {
    if (dim.stride < 0)
      refuse(Refusal::WidthNotServed, kWidthPath, "lines of {} cannot go with stride {}", c.read.width, dim.stride);
  }
  if (values.high) refuse(Refusal::WidthNotServed, kWidthPath, "lines of {} cannot go with 'high'", c.read.width);
  if (is_gathered(values))
    refuse(Refusal::WidthNotServed, kWidthPath, "lines of {} cannot go with 'fields' or 'lookup'", c.read.width);
}

void check_one_value_a_line(const Case& c, const Tensor& side, const Path& path) {
  Index run = 1;
  for (const Dim& dim : side.dims | std::views::reverse) {
    if (dim.axis != c.space.last()) continue;
    if (dim.extent > 1 && dim.stride != 0) {
      if (run % c.read.width == 0) return;
      refuse(Refusal::ScaleVariesAlongALine, path, "it changes every {} values along '{}', inside a line of {}", run,
             c.space[dim.axis].name, c.read.width);
    }
    run = saturating_mul(run, dim.extent);
  }
}

// An axis's mask varies only along the axes that its tensors name, and is otherwise worst at its own two ends.
void check_never_masked(const Case& c, AxisId axis) {
  AxisSet varying;
  if (const AxisWindow* window = window_along(c.operand.window, axis)) {
    for_each_window_tensor(*window, {},
                           [&](const Tensor& tensor, const Path&) { varying.insert(axes_of(tensor.dims)); });
  }
  Coords edges;
  for (AxisId other : c.space.ids()) edges[other] = varying.contains(other) ? c.space[other].extent : 1;
  for_each_cell(c.space, Coords{}, edges, [&](Coords x) {
    for (Index own : {x[axis], c.space[axis].extent - 1}) {
      x[axis] = own;
      const AxisPlace place = place_along(c, c.operand.window, axis, operand_bound(c.operand, axis), x);
      if (!place.masked) continue;
      refuse(Refusal::ProvedReadOutOfBounds, kGuardPath, "{}={} is masked: it reads at {}, {} {}", c.space[axis].name,
             own, place.a, place.a < place.lo ? "before the start at" : "and the end is at",
             place.a < place.lo ? place.lo : *place.hi);
    }
  });
}

void check_proved(const Case& c) {
  for (const AxisWindow& window : c.operand.window) {
    if (window.boundary == Boundary::Clamp) {
      refuse(Refusal::ProvedReadOfAClampedWindow, kGuardPath, "axis '{}' clamps, which a proved read would skip",
             c.space[window.axis].name);
    }
  }
  for (AxisId axis : c.space.ids()) check_never_masked(c, axis);
}

}  // namespace

void check_read(const Case& c) {
  const Index width = c.read.width;
  if (width < 1 || width > 32 || !std::has_single_bit(static_cast<std::uint64_t>(width))) {
    refuse(Refusal::Malformed, kWidthPath, "{} is not 1, 2, 4, 8, 16 or 32", width);
  }
  if (width > 1) {
    check_served(c);
    check_line_in_order(c);
    check_line_aligned(c);
    for_each_value_tensor(c, [&](const Tensor& tensor, const Path& path) {
      if (&tensor != &c.operand.values.codes) check_one_value_a_line(c, tensor, path);
    });
    for_each_lookup_table(c, [&](const Tensor& table, const Path& path) { check_one_value_a_line(c, table, path); });
  }
  if (c.read.guard == Guard::Proved) check_proved(c);
}

}  // namespace tile_verify::model
