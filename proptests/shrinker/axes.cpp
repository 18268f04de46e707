// Edits that make the space smaller: cut an axis at either end, scale it down, or remove it.
#include <algorithm>
#include <utility>

#include "contents.hpp"
#include "edits.hpp"
#include "model/launch.hpp"
#include "model/parts.hpp"
#include "model/window.hpp"
#include "support/integers.hpp"

namespace tile_verify::shrinker {
namespace {

using IndexMap = std::function<Index(Index)>;

// Rewrites a tensor that covers the space as a plain list: entry x is change(the old entry at x + shift).
void rewrite(Case& c, Tensor& tensor, const Coords& shift, const IndexMap& change) {
  const model::AxisSet named = model::axes_of(tensor.dims);
  Coords edges;
  std::vector<Dim> dims;
  Index stride = 1;
  for (AxisId axis : c.space.ids() | std::views::reverse) {
    edges[axis] = named.contains(axis) ? c.space[axis].extent - shift[axis] : 1;
    if (named.contains(axis)) dims.insert(dims.begin(), {axis, edges[axis], stride});
    stride *= edges[axis];
  }
  std::vector<Index> values;
  model::for_each_cell(c.space, shift, edges,
                       [&](const Coords& x) { values.push_back(change(model::integer_at(c, tensor, x))); });
  store_integers(c, tensor, values);
  tensor.dims = std::move(dims);
  tensor.offset = 0;
}

void change_values(Case& c, IndexSource& source, const IndexMap& change) {
  if (auto* tensor = std::get_if<Tensor>(&source)) {
    rewrite(c, *tensor, Coords{}, change);
  } else {
    source = change(std::get<Index>(source));
  }
}

void move_origin(Case& c, std::vector<AxisWindow>& window, AxisId axis, Index by) {
  auto along = std::ranges::find(window, axis, &AxisWindow::axis);
  if (along == window.end()) along = window.insert(along, {.axis = axis});
  if (!along->at) change_values(c, along->origin, [by](Index origin) { return saturating_add(origin, by); });
}

// The cells from `count` on keep their values.
void skip_front(Case& c, AxisId axis, Index count) {
  move_origin(c, c.operand.window, axis, count);
  if (c.output.layout) move_origin(c, c.output.layout->window, axis, count);
  Coords shift;
  shift[axis] = count;
  const auto shifted = [&](Tensor& tensor, const model::Path&) {
    if (model::axes_of(tensor.dims).contains(axis)) rewrite(c, tensor, shift, std::identity{});
  };
  model::for_each_window(
      c, [&](AxisWindow& window, const model::Path& path) { model::for_each_window_tensor(window, path, shifted); });
  model::for_each_route(c, shifted);
  c.space[axis].extent -= count;
}

// Turns a constant origin into the tensors' offsets, where it moves only the coarsest digit of each.
void fold_origin(Case& c, AxisWindow& window) {
  const AxisId axis = window.axis;
  const Index origin = std::get<Index>(std::exchange(window.origin, Index{0}));
  const auto fold = [&](Tensor& tensor, Index amount) {
    const auto coarsest = std::ranges::find(tensor.dims, axis, &Dim::axis);
    if (coarsest == tensor.dims.end() || amount >= *model::bound_of(tensor.dims, axis)) return;
    const Index digit = amount / (*model::bound_of(tensor.dims, axis) / coarsest->extent);
    tensor.offset += digit * coarsest->stride;
    coarsest->extent -= digit;
  };
  auto& paging = c.operand.paging;
  if (paging && axis == paging->sequence) {
    fold(paging->table, origin);
    if (paging->row_start) fold(*paging->row_start, origin);
  } else if (paging && axis == paging->position) {
    fold(paging->table, origin / *model::bound_of(c.operand.values.codes.dims, axis));
  } else {
    model::for_each_value_tensor(c, [&](Tensor& tensor, const model::Path&) { fold(tensor, origin); });
  }
  const auto earlier = [origin](Index edge) { return saturating_add(edge, -origin); };
  change_values(c, window.from, [&](Index from) { return std::max<Index>(0, earlier(from)); });
  if (window.until) change_values(c, *window.until, earlier);
}

// The same walk over smaller tiles.
void scale_walk(Case& c, AxisId axis, Index factor) {
  c.space[axis].extent = ceil_div(c.space[axis].extent, factor);
  model::for_each_cut(c, [&](Cut& cut, const model::Path&) {
    if (cut.axis == axis) cut.tile = ceil_div(cut.tile, factor);
  });
}

// And over smaller lines, pages, groups and windows.
void scale_everything(Case& c, AxisId axis, Index factor) {
  const auto scaled = [factor](Index n) { return n < 0 ? n / factor : ceil_div(n, factor); };
  for (AxisWindow& window : c.operand.window) {
    if (window.axis != axis) continue;
    change_values(c, window.origin, scaled);
    change_values(c, window.from, scaled);
    if (window.until) change_values(c, *window.until, scaled);
  }
  model::for_each_value_tensor(c, [&](Tensor& tensor, const model::Path&) {
    auto finest_first = tensor.dims | std::views::reverse;
    const auto finest = std::ranges::find(finest_first, axis, &Dim::axis);
    if (finest != finest_first.end()) finest->extent = scaled(finest->extent);
  });
  if (axis == c.space.last()) c.read.width = scaled(c.read.width);
  scale_walk(c, axis, factor);
}

void renumber_axes(Case& c, const std::function<void(AxisId&)>& renumber) {
  model::for_each_tensor(c, [&](Tensor& tensor, const model::Path&) {
    for (Dim& dim : tensor.dims) renumber(dim.axis);
  });
  model::for_each_window(c, [&](AxisWindow& window, const model::Path&) { renumber(window.axis); });
  model::for_each_cut(c, [&](Cut& cut, const model::Path&) { renumber(cut.axis); });
  if (c.output.layout) {
    for (Dim& dim : c.output.layout->dims) renumber(dim.axis);
  }
  if (c.operand.paging) {
    renumber(c.operand.paging->sequence);
    renumber(c.operand.paging->position);
  }
}

void swap_axes(Case& c, AxisId one, AxisId other) {
  std::swap(c.space[one], c.space[other]);
  renumber_axes(c, [&](AxisId& axis) { axis = axis == one ? other : axis == other ? one : axis; });
}

// Keeps the first slice along an axis that is not paged.
void remove_axis(Case& c, AxisId axis) {
  const model::AxisPlace place =
      model::place_along(c, c.operand.window, axis, model::operand_bound(c.operand, axis), Coords{});
  Coords a;
  if (!place.masked) a[axis] = place.a;
  const auto along = [axis](const auto& item) { return item.axis == axis; };
  model::for_each_value_tensor(c, [&](Tensor& tensor, const model::Path&) {
    if (std::ranges::count(tensor.dims, 0, &Dim::extent) == 0) tensor.offset = model::index_of(tensor, a);
  });
  model::for_each_tensor(c, [&](Tensor& tensor, const model::Path&) { std::erase_if(tensor.dims, along); });
  for (Level& level : c.levels) std::erase_if(level.cuts, along);
  std::erase_if(c.operand.window, along);
  if (c.output.layout) {
    std::erase_if(c.output.layout->window, along);
    std::erase_if(c.output.layout->dims, along);
  }
  c.space.axes.erase(c.space.axes.begin() + static_cast<std::ptrdiff_t>(axis));
  renumber_axes(c, [axis](AxisId& later) {
    if (later > axis) later = static_cast<AxisId>(static_cast<int>(later) - 1);
  });
  const auto& paging = c.operand.paging;
  if (paging && paging->sequence == c.space.last()) swap_axes(c, paging->sequence, paging->position);
}

// How many cells to take off an axis: most of them first, and whole tiles, lines and pages as well as halves.
std::vector<Index> amounts_of(const Case& c, AxisId axis) {
  const Index extent = c.space[axis].extent;
  std::vector<Index> amounts{extent - 1};
  for (Index amount = extent / 2; amount > 0; amount /= 2) amounts.push_back(amount);
  std::vector<Index> units{axis == c.space.last() ? c.read.width : 1, model::leaf_edges(c)[axis]};
  if (c.operand.paging && axis == c.operand.paging->position)
    units.push_back(*model::bound_of(c.operand.values.codes.dims, axis));
  for (Index unit : units) amounts.insert(amounts.end(), {(extent - 1) / unit * unit, extent / 2 / unit * unit, unit});
  for (Index amount = 2; amount < std::min<Index>(extent, 13); ++amount) amounts.push_back(amount);
  std::erase_if(amounts, [extent](Index amount) { return amount < 1 || amount >= extent; });
  std::ranges::sort(amounts, std::greater{});
  amounts.erase(std::unique(amounts.begin(), amounts.end()), amounts.end());
  return amounts;
}

void list_edits_along(Case& c, AxisId axis, Edits& edits) {
  const auto& paging = c.operand.paging;
  const bool paged = paging && (axis == paging->sequence || axis == paging->position);
  if (!paged && c.space.rank() > 1) edits.emplace_back([&c, axis] { remove_axis(c, axis); });
  const std::vector<Index> amounts = amounts_of(c, axis);
  for (Index amount : amounts) {
    edits.emplace_back([&c, axis, amount] { c.space[axis].extent -= amount; });
    edits.emplace_back([&c, axis, amount] { skip_front(c, axis, amount); });
    // A read past a buffer's end stays one only if the buffer shrinks too.
    edits.emplace_back([&c, axis, amount] {
      c.space[axis].extent -= amount;
      tighten(c);
    });
  }
  for (Index factor : {model::leaf_edges(c)[axis], Index{4}, Index{3}, Index{2}}) {
    if (factor < 2 || c.space[axis].extent < 2) continue;
    edits.emplace_back([&c, axis, factor] { scale_walk(c, axis, factor); });
    edits.emplace_back([&c, axis, factor] { scale_everything(c, axis, factor); });
  }
}

}  // namespace

void list_halving_edits(Case& c, Edits& edits) {
  for (AxisId axis : c.space.ids()) {
    const Index half = c.space[axis].extent / 2;
    if (half == 0) continue;
    edits.emplace_back([&c, axis] { c.space[axis].extent = 1; });
    edits.emplace_back([&c, axis, half] { c.space[axis].extent -= half; });
    edits.emplace_back([&c, axis, half] { skip_front(c, axis, half); });
  }
}

void list_axis_edits(Case& c, Edits& edits) {
  for (AxisId axis : c.space.ids()) list_edits_along(c, axis, edits);
  for (AxisWindow& window : c.operand.window) {
    const auto* origin = std::get_if<Index>(&window.origin);
    if (origin != nullptr && *origin > 0) edits.emplace_back([&c, &window] { fold_origin(c, window); });
  }
}

}  // namespace tile_verify::shrinker
