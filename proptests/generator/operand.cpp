// Draws the operand's bounds and its layout in memory, such that the line width is served.
#include <algorithm>

#include "codes.hpp"
#include "generator/tensors.hpp"
#include "table.hpp"

namespace tile_verify::generator {
namespace {

bool is_paged(const Draft& draft, AxisId axis) {
  return draft.paged && (axis == draft.paged->sequence || axis == draft.paged->position);
}

// Mostly the space's extent; sometimes more, for a window to move in, or less, so that the operand's end masks.
Index draw_bound(Draft& draft, AxisId axis) {
  Choices& choose = draft.choose;
  const Index extent = draft.c.space[axis].extent;
  if (choose.chance(25))
    return extent + choose.between(1, axis == draft.c.space.last() ? 2 * draft.c.read.width + 2 : 3);
  if (!draft.unmasked && choose.chance(8)) return std::max<Index>(1, extent - choose.between(1, 3));
  return extent;
}

// Coarsest first. With lines, the finest dim of a tiled last axis is exactly a line.
std::vector<Index> draw_digits(Draft& draft, AxisId axis, bool tiled) {
  const Index bound = draft.bounds[axis];
  const Index width = axis == draft.c.space.last() ? draft.c.read.width : 1;
  if (tiled && width >= 4 && draft.choose.chance(25)) return {ceil_div(bound, width), width / 2, 2};
  if (tiled && width > 1) return {ceil_div(bound, width), width};
  if (!tiled || !draft.choose.chance(60)) return {ceil_div(bound, width) * width};
  const Index inner = draft.choose.between(1, 4);
  if (bound >= 8 && draft.choose.chance(20)) return {ceil_div(bound, 2 * inner), 2, inner};
  return {ceil_div(bound, inner), inner};
}

std::vector<Dim> draw_dims(Draft& draft) {
  Choices& choose = draft.choose;
  const AxisId last = draft.c.space.last();
  const bool lines = draft.c.read.width > 1;
  const bool tiled = draft.c.space.rank() <= 4 && !(lines && is_paged(draft, last)) && choose.chance(25);
  std::vector<Dim> dims;
  for (AxisId axis : draft.c.space.ids()) {
    Index& bound = draft.bounds[axis];
    bound = draw_bound(draft, axis);
    if (is_paged(draft, axis)) {
      dims.push_back({axis, axis == draft.paged->position ? draft.paged->page_size : 1, 1});
    } else if ((lines && axis == last) || !choose.chance(4)) {
      const std::vector<Index> digits = draw_digits(draft, axis, tiled);
      bound = 1;
      for (Index extent : digits) {
        dims.push_back({axis, extent, 1});
        bound *= extent;
      }
    }
  }
  return dims;
}

// With lines: the line's dims, then the other inner dims of tiles, then the outer ones.
void draw_line_strides(Draft& draft, std::vector<Dim>& dims) {
  Choices& choose = draft.choose;
  const AxisId last = draft.c.space.last();
  const bool tiled = std::ranges::count(dims, last, &Dim::axis) > 1;
  std::vector<Dim*> line;
  std::vector<Dim*> inner;
  std::vector<Dim*> outer;
  for (Dim& dim : dims | std::views::reverse) {
    const bool is_inner = &dim != dims.data() && (&dim - 1)->axis == dim.axis;
    (dim.axis == last && (is_inner || !tiled) ? line : is_inner ? inner : outer).push_back(&dim);
  }
  choose.shuffle(inner);
  if (choose.chance(35)) choose.shuffle(outer);
  const LayoutStyle style{.alignment = draft.c.read.width, .padded = choose.chance(35)};
  const Index after_line = assign_strides(choose, line, {});
  const Index after_inner = assign_strides(choose, inner, style, after_line);
  assign_strides(choose, outer, style, after_inner);
}

// The stride that clears every other dim.
Index span_without(std::span<const Dim> dims, const Dim& left_out) {
  Index span = 1;
  for (const Dim& dim : dims) {
    if (&dim != &left_out) span += (dim.extent - 1) * std::abs(dim.stride);
  }
  return span;
}

// An index where 32-bit arithmetic on values, lines or bytes runs out.
Index draw_wrap_point(Draft& draft) {
  const Index point = Index{1} << draft.choose.between(31, 32);
  const int bits = bits_of(draft.c.operand.values.codes.type);
  return draft.choose.one_of<Index>({point, point, point * draft.c.read.width, point * 8 / bits});
}

// Makes one dim outermost and so long that it passes a wrap point. Returns the digit that lies there.
Index stretch(Draft& draft, Dim& dim) {
  const Index width = draft.c.read.width;
  dim.stride = ceil_div(span_without(draft.c.operand.values.codes.dims, dim), width) * width;
  const Index there = draft.choose.chance(25) ? 65536 : draw_wrap_point(draft) / dim.stride;
  dim.extent = there + draft.choose.between(0, 3);
  return there;
}

// Few digits, so far apart that the last lies at a wrap point.
void spread_out(Draft& draft, Dim& dim) {
  const Index width = draft.c.read.width;
  const Index step = draw_wrap_point(draft) / std::max<Index>(1, dim.extent - 1);
  dim.stride = (step / width + draft.choose.between(0, 1)) * width;
}

// Moves an unpaged operand's cells far into its buffer, by a long axis or a wide stride.
void draw_far_cells(Draft& draft, Dim& outermost) {
  const AxisId axis = outermost.axis;
  const bool whole_axis = std::ranges::count(draft.c.operand.values.codes.dims, axis, &Dim::axis) == 1;
  if (axis == draft.c.space.last() && draft.c.read.width > 1) return;
  if (!whole_axis || draft.choose.chance(50)) {
    spread_out(draft, outermost);
    return;
  }
  const Index bound = outermost.extent;
  draft.far[axis] = std::max<Index>(0, stretch(draft, outermost) - bound / 2);
  outermost.extent = draft.bounds[axis] = draft.far[axis] + bound;
}

}  // namespace

void draw_operand(Draft& draft) {
  Choices& choose = draft.choose;
  Tensor& codes = draft.c.operand.values.codes;
  const Index width = draft.c.read.width;
  codes.dims = draw_dims(draft);
  Dim* pages = draft.paged ? &*std::ranges::find(codes.dims, draft.paged->sequence, &Dim::axis) : nullptr;
  if (pages != nullptr) pages->extent = draw_page_count(draft);

  if (width > 1) {
    draw_line_strides(draft, codes.dims);
  } else {
    draw_strides(choose, codes.dims, draw_style(choose));
  }
  Dim* first = codes.dims.empty() || codes.dims[0].axis == draft.c.space.last() ? nullptr : codes.dims.data();
  if (first != nullptr && first != pages && choose.chance(4)) first->stride = 0;

  std::optional<Index> far_page;
  if (draft.constraints.huge_buffers && choose.chance(pages != nullptr ? 16 : 8)) {
    if (pages != nullptr) {
      far_page = stretch(draft, *pages);
    } else if (!codes.dims.empty()) {
      draw_far_cells(draft, codes.dims[0]);
    }
  } else if (width == 1 && first != nullptr && !is_paged(draft, first->axis) && !draft.unmasked && choose.chance(2)) {
    first->extent = draft.bounds[first->axis] = 0;
  }
  fill_tensor(draft, codes, pages != nullptr ? "pool" : "values", Content::Operand, width);
  if (pages != nullptr) draw_table(draft, pages->extent, far_page);
}

}  // namespace tile_verify::generator
