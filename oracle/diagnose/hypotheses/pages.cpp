// The value comes from the wrong page.
#include <fmt/format.h>

#include "hypotheses/hypothesis.hpp"
#include "support/integers.hpp"

namespace tile_verify::diagnosis {
namespace {

using model::PageLookup;

// The entry of the table that a cell uses, or would use but for its mask.
PageLookup lookup_for(const Case& c, const Coords& x) {
  const Place place = model::windowed_place(c, x);
  return clamped_lookup(c, place.a[c.operand.paging->sequence], place.a[c.operand.paging->position]);
}

// The page of a tile's first cell serves the others: at their own slots, or running on past the page's end.
void add_stale_page(Hypotheses& list, const Coords& edges) {
  const Case& c = list.of();
  const Index page_size = model::pool_of(c.operand).page_size;
  const auto keep = [&c, edges](const Coords& x, PageLookup& lookup) {
    lookup.page = lookup_for(c, tile_start(x, edges)).page;
  };
  const auto run_on = [&c, edges, page_size](const Coords& x, PageLookup& lookup) {
    const PageLookup first = lookup_for(c, tile_start(x, edges));
    lookup.slot += (lookup.column - first.column) * page_size;
    lookup.page = first.page;
  };
  const bool across_rows = edges[c.operand.paging->sequence] > 1;
  const std::string reason =
      across_rows ? "one lookup served a whole tile" : "the page was not looked up again at a page boundary";
  list.add_misread(Cause::AnotherPage, reason, {.lookup = keep});
  list.add_misread(Cause::AnotherPage, reason + ", so the read ran on past the page's end", {.lookup = run_on});
}

// So many pages are looked up from a tile's origin, before any clamp, and the nearest of them serves each cell.
void add_pinned_pages(Hypotheses& list, const Coords& edges, Index pins) {
  const Case& c = list.of();
  const auto nearest_pin = [&c, edges, pins](const Coords& x, PageLookup& lookup) {
    const model::Pool pool = model::pool_of(c.operand);
    const Misread unclamped{.limits = [](AxisId, const Coords&, Limits& limits) { limits.clamps = false; }};
    const Coords origin = misread_window(c, unclamped, tile_start(x, edges)).a;
    const Index position = origin[c.operand.paging->position];
    const Index first = position / pool.page_size - (position % pool.page_size < 0 ? 1 : 0);
    const Index column = std::clamp(lookup.column, first, saturating_add(first, pins - 1));
    lookup.page = clamped_lookup(c, origin[c.operand.paging->sequence], saturating_mul(column, pool.page_size)).page;
    lookup.slot =
        wrapping_add(lookup.slot, wrapping_mul(wrapping_add(lookup.column, wrapping_mul(column, -1)), pool.page_size));
  };
  // The sum of a pin's base and a position wraps in 32 bits, where every right index fits in them.
  const auto wrap = [&c](const Tensor& tensor, const Place&, Index index) -> Index {
    return model::capacity_of(c.buffer(tensor.buffer), tensor.type) > Index{1} << 32
               ? index
               : static_cast<std::uint32_t>(index);
  };
  list.add_misread(
      Cause::AnotherPage,
      fmt::format("only {} looked up, at the tile's origin, and the cell lies in another column of the table",
                  pins == 1 ? "one page was" : fmt::format("{} pages were", pins)),
      {.lookup = nearest_pin, .index = wrap});
}

void add_stale_pages(Hypotheses& list) {
  const Case& c = list.of();
  for (Index edge : tile_edges(c, c.operand.paging->position)) {
    Coords edges;
    edges[c.operand.paging->position] = edge;
    add_stale_page(list, edges);
  }
  for (const Coords& edges : level_edges(c)) {
    if (edges[c.operand.paging->sequence] > 1) add_stale_page(list, edges);
    for (Index pins = 1; pins <= 4 && !c.kernel; ++pins) add_pinned_pages(list, edges, pins);
  }
}

template <class Narrow>
void add_narrow_id(Hypotheses& list) {
  const Index pages = model::pool_of(list.of().operand).pages;
  const int bits = 8 * sizeof(Narrow);
  if (bits >= bits_of(list.of().operand.paging->table.type)) return;
  const std::string reason = fmt::format("the page id was held in {} bits", bits);
  const auto entry = [pages](const Coords&, PageLookup& at) {
    at.page = model::page_of(static_cast<Narrow>(at.entry), pages);
  };
  const auto page = [](const Coords&, PageLookup& at) { at.page = static_cast<Narrow>(at.page); };
  list.add_misread(Cause::NarrowPageId, reason, {.lookup = entry});
  list.add_misread(Cause::NarrowPageId, reason, {.lookup = page});
}

void add_wild_entries(Hypotheses& list) {
  const Index pages = model::pool_of(list.of().operand).pages;
  const auto add = [&](std::string_view fate, std::function<Index(Index)> page_for) {
    const auto lookup = [page_for = std::move(page_for)](const Coords&, PageLookup& at) {
      if (at.entry != at.page) at.page = page_for(at.entry);
    };
    list.add_misread(Cause::WildEntry, fmt::format("an entry outside the pool's {} pages {}", pages, fate),
                     {.lookup = lookup});
  };
  add("was used as a page", [](Index entry) { return entry; });
  add("was used as a page", [](Index entry) { return static_cast<std::uint32_t>(entry); });
  add("was used as a page", [pages](Index entry) { return std::min(entry, pages - 1); });
  add("was clamped to one past the last", [pages](Index) { return pages; });
  add("was clamped to one past the last", [pages](Index entry) { return entry == pages ? pages : pages - 1; });
  add("was clamped to one past the last", [pages](Index entry) { return entry < 0 ? pages - 1 : pages; });
  add("read page 0, not the last", [](Index) { return 0; });
  add("read page 0, not the last", [pages](Index entry) { return entry < 0 ? 0 : pages - 1; });
}

Misread entry_moved(const Case& c, Index rows, Index columns) {
  const Index page_size = model::pool_of(c.operand).page_size;
  return {.lookup = [&c, rows, columns, page_size](const Coords&, PageLookup& at) {
    at.page = clamped_lookup(c, at.row + rows, wrapping_mul(at.column + columns, page_size)).page;
  }};
}

void add_misused_table(Hypotheses& list) {
  const Case& c = list.of();
  const model::Pool pool = model::pool_of(c.operand);
  const auto add = [&](std::string reason, const Misread& misread) {
    list.add_misread(Cause::AnotherPage, std::move(reason), misread, Depth::Symptom);
  };
  add("the table was not used: pages were taken to lie in order",
      {.lookup = [pool](const Coords&, PageLookup& at) { at.page = at.row * pool.columns + at.column; }});
  add("every sequence used the table's first row", entry_moved(c, -pool.rows, 0));
  if (c.operand.paging->row_start) return;
  const auto dense_rows = [&c, pool](const Coords&, PageLookup& at) {
    const Tensor& table = c.operand.paging->table;
    const Buffer& entries = c.buffer(table.buffer);
    const Index index = table.offset + at.row * pool.columns + at.column;
    if (index < 0 || index >= model::capacity_of(entries, table.type)) return;
    at.page =
        model::page_of(model::integer_of_code(table.type, model::code_at(entries, table.type, index)), pool.pages);
  };
  list.add_misread(Cause::StrideFromShape, "the table's strides were derived from its shape", {.lookup = dense_rows});
}

// Whatever the mechanism, the cells of one position hold their own slot of some one other page.
void add_any_other_page(Hypotheses& list) {
  const Case& c = list.of();
  const model::Pool pool = model::pool_of(c.operand);
  std::vector<Misread> ways;
  for (Index rows : {0, -1, 1}) {
    for (Index columns : {-1, 1, 0, -2, 2, -3, 3, -4, 4}) {
      if ((rows != 0 || columns != 0) && std::abs(rows) < pool.rows && std::abs(columns) < pool.columns)
        ways.push_back(entry_moved(c, rows, columns));
    }
  }
  for (Index columns = 1; columns <= 4 && columns < pool.columns; ++columns) {
    const Misread earlier = entry_moved(c, 0, -columns);
    ways.push_back({.lookup = [earlier, columns, pool](const Coords& x, PageLookup& at) {
      earlier.lookup(x, at);
      at.slot += columns * pool.page_size;
    }});
  }
  for (Index page = 0; page < pool.pages && pool.pages <= 32; ++page)
    ways.push_back({.lookup = [page](const Coords&, PageLookup& at) { at.page = page; }});
  const auto position = [&c](const Coords& x) {
    const Paging& paging = *c.operand.paging;
    return x[paging.sequence] * c.space[paging.position].extent + x[paging.position];
  };
  list.add_choice(Cause::AnotherPage, Depth::Symptom, "every wrong cell was read from a wrong page", std::move(ways),
                  position);
}

}  // namespace

void add_page_hypotheses(Hypotheses& list) {
  add_stale_pages(list);
  add_narrow_id<std::uint16_t>(list);
  add_narrow_id<std::int16_t>(list);
  add_narrow_id<std::int32_t>(list);
  add_wild_entries(list);
  add_misused_table(list);
  add_any_other_page(list);
}

}  // namespace tile_verify::diagnosis
