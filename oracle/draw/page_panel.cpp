// The page table against the pool.
#include <fmt/format.h>

#include <utility>

#include "grid.hpp"
#include "html.hpp"
#include "model/box.hpp"
#include "model/paging.hpp"
#include "panels.hpp"
#include "support/integers.hpp"
#include "support/text.hpp"

namespace tile_verify::drawing {
namespace {

constexpr Index kMostEntriesShown = 16;  // A side.
constexpr Index kMostPagesLabelled = 256;
constexpr Index kMostPageBins = 32;  // A side.
constexpr Index kMostPositionsSearched = Index{1} << 24;
constexpr std::string_view kSharedFill = "#b9a58f";

struct Entry {
  Index row = 0;
  Index column = 0;
  bool operator==(const Entry&) const = default;
};

// None where a paged axis masks the cell.
std::optional<Entry> entry_of(const Case& c, const model::Pool& pool, const Coords& x) {
  const Paging& paging = *c.operand.paging;
  const model::AxisPlace row = model::place_along(c, c.operand.window, paging.sequence, pool.rows, x);
  const model::AxisPlace position =
      model::place_along(c, c.operand.window, paging.position, pool.columns * pool.page_size, x);
  if (row.masked || position.masked) return std::nullopt;
  return Entry{row.a, position.a / pool.page_size};
}

// The space with only those axes that can change a cell's entry.
Space lookup_space(const Case& c) {
  model::AxisSet axes;
  const auto add = [&](const IndexSource& source) {
    if (const auto* tensor = std::get_if<Tensor>(&source)) axes.insert(model::axes_of(tensor->dims));
  };
  for (AxisId paged : {c.operand.paging->sequence, c.operand.paging->position}) {
    axes.insert(paged);
    const AxisWindow* window = model::window_along(c.operand.window, paged);
    if (window == nullptr) continue;
    add(window->at ? IndexSource(*window->at) : window->origin);
    add(window->from);
    add(window->until.value_or(Index{0}));
  }
  Space space = c.space;
  for (AxisId axis : space.ids()) {
    if (!axes.contains(axis)) space[axis].extent = 1;
  }
  return space;
}

View table_view(const Case& c, const model::Pool& pool, Entry focus) {
  // Only the rows and columns in view are counted, since all of them together may pass 2^63.
  const Paging& paging = *c.operand.paging;
  const auto first = [](Index at) { return at / kMostEntriesShown * kMostEntriesShown; };
  const Index rows = std::min(kMostEntriesShown, pool.rows - first(focus.row));
  const Index columns = std::min(kMostEntriesShown, pool.columns - first(focus.column));
  const Sheet sheet{.space = {{{c.space[paging.sequence].name, rows}, {c.space[paging.position].name, columns}}},
                    .scale = {{1, pool.page_size}},
                    .origin = {{first(focus.row), first(focus.column)}},
                    .split = 1,
                    .columns = columns};
  return whole_view(sheet, kMostEntriesShown);
}

View pool_view(const model::Pool& pool) {
  const Sheet sheet = fold({{{"page", pool.pages}}}, kUnscaled, kMostEntriesShown);
  return whole_view(sheet, pool.pages <= kMostPagesLabelled ? kMostEntriesShown : kMostPageBins);
}

class PagePictures {
 public:
  PagePictures(const Case& c, Entry focus)
      : case_(c),
        pool_(model::pool_of(c.operand)),
        table_(table_view(c, pool_, focus)),
        pages_(pool_view(pool_)),
        first_{table_.view.sheet.origin.values[0], table_.view.sheet.origin.values[1]},
        readers_(pages_.boxes.size()) {
    table_.paint([&](Box& box, Index item) {
      const Index columns = table_.view.sheet.columns;
      const model::PageLookup found = look_up({first_.row + item / columns, first_.column + item % columns});
      box = {std::string(kIdleFill), std::to_string(found.entry),
             fmt::format("row {}, column {}: page {}", found.row, found.column, found.page), item};
    });
    pages_.paint([&](Box& box, Index page) {
      box = {.fill = std::string(kIdleFill), .region = page};
      if (pool_.pages > kMostPagesLabelled) return;
      box.label = std::to_string(page);
      box.tooltip = "not looked up";
    });
  }

  void mark_read(Entry entry) {
    const model::PageLookup found = look_up(entry);
    const bool wild = found.entry != found.page;
    any_wild_ |= wild;
    if (Box* box = table_box(entry)) box->fill = wild ? std::string(kWildFill) : numbered_fill(entry.row);

    const auto bin = static_cast<std::size_t>(*pages_.view.box_of(found.page));
    Box& page = pages_.boxes[bin];
    if (!readers_[bin]) {
      readers_[bin] = entry.row;
      page.fill = numbered_fill(entry.row);
      page.tooltip = fmt::format("first from row {}, column {}", entry.row, entry.column);
    } else if (readers_[bin] != entry.row) {
      page.fill = kSharedFill;
      any_shared_ = true;
    }
  }

  void mark_wrong(Entry entry) {
    if (Box* box = table_box(entry)) box->wrong = true;
    pages_.box_of(look_up(entry).page)->wrong = true;
  }

  std::string html() const {
    std::vector<Key> keys{{std::string(kIdleFill), "not looked up"}};
    if (any_wild_) keys.push_back({std::string(kWildFill), "outside the pool: reads the last page"});
    if (any_shared_) keys.push_back({std::string(kSharedFill), "several rows"});
    const bool cut = pool_.rows > table_.view.down.boxes || pool_.columns > table_.view.across.boxes;
    return caption(fmt::format("{} table of {} by {}, a colour a row.", cut ? "Part of the" : "The",
                               count_text(pool_.rows, "row"), count_text(pool_.columns, "column"))) +
           svg_of(table_) +
           caption("The pool, each page in the colour of the row that reads it." +
                   (pages_.view.is_binned() ? fmt::format(" A box holds {}.", pages_.view.bin_text("page")) : "")) +
           svg_of(pages_) + legend(keys);
  }

 private:
  model::PageLookup look_up(Entry entry) const {
    Coords a;
    a[case_.operand.paging->sequence] = entry.row;
    a[case_.operand.paging->position] = entry.column * pool_.page_size;
    return model::look_up_page(case_, a);
  }

  Box* table_box(Entry entry) {
    const Index row = entry.row - first_.row;
    const Index column = entry.column - first_.column;
    const Index columns = table_.view.across.boxes;
    if (row < 0 || row >= table_.view.down.boxes || column < 0 || column >= columns) return nullptr;
    return table_.box_of(row * columns + column);
  }

  const Case& case_;
  model::Pool pool_;
  Grid table_;
  Grid pages_;
  Entry first_;                                // The top left of the table in view.
  std::vector<std::optional<Index>> readers_;  // The first row to read each box of the pool.
  bool any_wild_ = false;
  bool any_shared_ = false;
};

}  // namespace

std::string page_panel(const Case& c, const WrongCells& wrong) {
  const model::Pool pool = model::pool_of(c.operand);
  const std::string heading =
      fmt::format("Pool: {} of {}", count_text(pool.pages, "page"), count_text(pool.page_size, "position"));
  if (pool.rows == 0 || pool.columns == 0) return section(heading, caption("The table is empty."));
  const Space lookups = lookup_space(c);
  if (lookups.cells() > kMostPositionsSearched) {
    return section(heading, caption(fmt::format("Not drawn: the case looks up over {} positions.",
                                                count_text(kMostPositionsSearched))));
  }

  PagePictures pictures(c, entry_of(c, pool, model::cell_at(c.space, wrong.focus())).value_or(Entry{}));
  std::optional<Entry> last;
  const auto next_entry = [&](const Coords& x) {
    const std::optional<Entry> entry = entry_of(c, pool, x);
    return entry == std::exchange(last, entry) ? std::nullopt : entry;
  };
  model::for_each_cell(lookups, [&](const Coords& x) {
    if (const auto entry = next_entry(x)) pictures.mark_read(*entry);
  });
  last.reset();
  // Unless the last axis is paged, a whole row of cells has one entry.
  const Index alike = lookups[lookups.last()].extent == 1 ? c.space[c.space.last()].extent : 1;
  Index known_until = 0;
  for (Index cell : wrong.cells) {
    if (cell < known_until) continue;
    known_until = (cell / alike + 1) * alike;
    if (const auto entry = next_entry(model::cell_at(c.space, cell))) pictures.mark_wrong(*entry);
  }
  return section(heading, pictures.html());
}

}  // namespace tile_verify::drawing
