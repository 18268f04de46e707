#include "model/paging.hpp"

#include <numeric>

#include "support/integers.hpp"

namespace tile_verify::model {
namespace {

// Whether the cells of one box may see different origins along a paged axis.
bool moves_inside(const AxisWindow* window, const Coords& edges) {
  if (window == nullptr) return false;
  if (window->boundary == Boundary::Clamp || window->at) return true;
  const auto* origin = std::get_if<Tensor>(&window->origin);
  return origin != nullptr && std::ranges::any_of(origin->dims, [&](const Dim& dim) { return edges[dim.axis] > 1; });
}

}  // namespace

Pool pool_of(const Operand& operand) {
  const Paging& paging = *operand.paging;
  return {.pages = *bound_of(operand.values.codes.dims, paging.sequence),
          .page_size = *bound_of(operand.values.codes.dims, paging.position),
          .rows = paging.table.dims[0].extent,
          .columns = paging.table.dims[1].extent};
}

PageLookup look_up_page(const Case& c, const Coords& a) {
  const Paging& paging = *c.operand.paging;
  const Tensor& table = paging.table;
  const Buffer& entries = c.buffer(table.buffer);
  const Pool pool = pool_of(c.operand);

  PageLookup lookup{.row = a[paging.sequence], .column = a[paging.position] / pool.page_size};
  lookup.table_index = table.offset + lookup.row * table.dims[0].stride + lookup.column * table.dims[1].stride;
  if (paging.row_start) {
    const Index moved = saturating_add(lookup.table_index, integer_at(c, *paging.row_start, a));
    lookup.table_index = std::clamp<Index>(moved, 0, capacity_of(entries, table.type) - 1);
  }
  lookup.entry = integer_of_code(table.type, code_at(entries, table.type, lookup.table_index));
  lookup.page = page_of(lookup.entry, pool.pages);
  lookup.slot = a[paging.position] % pool.page_size;
  return lookup;
}

Place operand_place(const Case& c, const Coords& x) {
  Place place = windowed_place(c, x);
  if (!c.operand.paging) return place;
  const Paging& paging = *c.operand.paging;
  if (place.masked.contains(paging.sequence) || place.masked.contains(paging.position)) {
    place.masked.insert(paging.sequence);
    place.masked.insert(paging.position);
    return place;
  }
  const PageLookup lookup = look_up_page(c, place.a);
  place.a[paging.sequence] = lookup.page;
  place.a[paging.position] = lookup.slot;
  return place;
}

std::optional<Index> pages_spanned(Index sequences, Index positions, Index alignment, Index page_size) {
  const Index reach = (page_size - std::gcd(alignment, page_size) + std::max<Index>(positions, 1) - 1) / page_size + 1;
  if (sequences != 1 || reach > 4) return std::nullopt;
  return reach;
}

std::optional<Index> pages_spanned(const Case& c, std::size_t depth) {
  const Paging& paging = *c.operand.paging;
  Coords edges = c.space.extents();
  Index alignment = 0;
  for (const Level& level : std::span(c.levels).first(depth)) {
    for (const Cut& cut : level.cuts) {
      edges[cut.axis] = cut.tile;
      if (cut.axis == paging.position) alignment = std::gcd(alignment, cut.tile);
    }
  }
  const AxisWindow* positions = window_along(c.operand.window, paging.position);
  if (moves_inside(positions, edges) || moves_inside(window_along(c.operand.window, paging.sequence), edges)) {
    return std::nullopt;
  }
  if (positions != nullptr && positions->origin != IndexSource{Index{0}}) alignment = 1;
  return pages_spanned(edges[paging.sequence], edges[paging.position], alignment, pool_of(c.operand).page_size);
}

}  // namespace tile_verify::model
