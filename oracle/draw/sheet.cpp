#include "sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "html.hpp"
#include "model/box.hpp"
#include "support/integers.hpp"
#include "support/text.hpp"

namespace tile_verify::drawing {
namespace {

// "b=1 s=16", without the axes that have one item.
std::string axes_label(const Sheet& sheet, Index item, std::size_t first_axis, std::size_t end_axis) {
  const Coords x = model::cell_at(sheet.space, item);
  std::string label;
  for (AxisId axis : sheet.space.ids() | std::views::take(end_axis) | std::views::drop(first_axis)) {
    if (sheet.space[axis].extent == 1 && sheet.origin[axis] == 0) continue;
    label += fmt::format("{}{}={}", label.empty() ? "" : " ", short_name(sheet.space[axis].name),
                         (sheet.origin[axis] + x[axis]) * sheet.scale[axis]);
  }
  return label;
}

Span whole_span(Index length, Index most) {
  const Index bin = ceil_div(length, most);
  return {.boxes = ceil_div(length, bin), .bin = bin};
}

Span close_span(Index length, Index most, Index at) {
  // It starts on a round number, a quarter of the way before `at` or a little more.
  const Index quarter = std::max<Index>(1, most / 4);
  const Index boxes = std::min(length, most);
  return {.first = std::clamp<Index>((at / quarter - 1) * quarter, 0, length - boxes), .boxes = boxes};
}

std::optional<Index> box_along(const Span& span, Index at) {
  if (at < span.first || at - span.first >= span.boxes * span.bin) return std::nullopt;
  return (at - span.first) / span.bin;
}

}  // namespace

Index Sheet::rows() const { return ceil_div(space.cells(), columns); }

std::string Sheet::row_label(Index row) const {
  return axes_label(*this, row * columns, 0, wrapped ? space.rank() : split);
}

std::string Sheet::column_label(Index column) const {
  if (!wrapped) return axes_label(*this, column, split, space.rank());
  const auto longest = std::ranges::max_element(space.axes, {}, &Axis::extent) - space.axes.begin();
  return fmt::format("+{}", column * scale[static_cast<AxisId>(longest)]);
}

Sheet fold(const Space& space, const Coords& scale, Index wrap_after) {
  const Index items = space.cells();
  const auto longer_side = [&](Index columns) { return std::max(columns, items / columns); };
  Sheet sheet{.space = space, .scale = scale, .columns = items};
  Index columns = items;
  for (std::size_t split = 1; split < space.rank(); ++split) {
    columns /= space.axes[split - 1].extent;
    if (longer_side(columns) >= longer_side(sheet.columns)) continue;
    sheet.split = split;
    sheet.columns = columns;
  }
  if (sheet.columns == items && items > wrap_after) {
    sheet.columns = wrap_after;
    sheet.wrapped = true;
  }
  return sheet;
}

std::optional<Index> View::first_item(Index box) const {
  const Index row = down.first + box / across.boxes * down.bin;
  const Index item = row * sheet.columns + across.first + box % across.boxes * across.bin;
  return item < sheet.space.cells() ? std::optional(item) : std::nullopt;
}

std::optional<Index> View::box_of(Index item) const {
  const std::optional<Index> row = box_along(down, item / sheet.columns);
  const std::optional<Index> column = box_along(across, item % sheet.columns);
  if (!row || !column) return std::nullopt;
  return *row * across.boxes + *column;
}

std::string View::bin_text(std::string_view noun) const {
  if (sheet.wrapped) return count_text(across.bin, noun);
  return fmt::format("{} by {} {}s", count_text(down.bin), count_text(across.bin), noun);
}

View whole_view(Sheet sheet, Index most) {
  if (sheet.wrapped && sheet.rows() > most) {
    // Longer rows, so that a box holds neighbours.
    const auto bin = static_cast<std::uint64_t>(ceil_div(sheet.space.cells(), most * most));
    sheet.columns = most * static_cast<Index>(std::bit_ceil(bin));
  }
  return {sheet, whole_span(sheet.rows(), most), whole_span(sheet.columns, most)};
}

Views views_of(const Sheet& sheet, Index most, Index focus) {
  constexpr Index kMostBins = 128;
  Views views{.close = {sheet, close_span(sheet.rows(), most, focus / sheet.columns),
                        close_span(sheet.columns, most, focus % sheet.columns)}};
  if (sheet.rows() > most || sheet.columns > most) views.whole = whole_view(sheet, kMostBins);
  return views;
}

}  // namespace tile_verify::drawing
