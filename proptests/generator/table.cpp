#include "table.hpp"

#include <algorithm>
#include <numeric>

#include "generator/tensors.hpp"

namespace tile_verify::generator {
namespace {

Index columns_of(const Draft& draft) { return ceil_div(draft.bounds[draft.paged->position], draft.paged->page_size); }

std::vector<Index> draw_entries(Choices& choose, Index count, Index pages, std::optional<Index> far_page) {
  std::vector<Index> entries(static_cast<std::size_t>(count));
  if (far_page) {
    for (Index& entry : entries) {
      entry = std::min(pages - 1, choose.chance(70) ? *far_page + choose.between(-2, 2) : choose.below(4));
    }
  } else {
    // Distinct pages where there are enough, and otherwise shared ones.
    entries.resize(static_cast<std::size_t>(std::max(count, pages)));
    for (Index i = 0; i < std::ssize(entries); ++i) entries[static_cast<std::size_t>(i)] = i % pages;
    if (choose.chance(95)) choose.shuffle(entries);
    entries.resize(static_cast<std::size_t>(count));
  }
  if (choose.chance(30)) {
    for (Index& entry : entries) {
      if (choose.chance(25))
        entry = choose.chance(25) ? wild_integer(choose) : choose.one_of<Index>({-1, pages, pages + 1});
    }
  }
  return entries;
}

// Rows of different lengths, end to end, so that the last row's tail runs past the entries.
void draw_csr_table(Draft& draft, Paging& paging, Index rows, Index columns,
                    const std::function<std::vector<Index>(Index)>& entries) {
  Choices& choose = draft.choose;
  std::vector<Index> starts;
  Index total = 0;
  for (Index row = 0; row < rows; ++row) {
    starts.push_back(choose.chance(4) ? wild_integer(choose) : total);
    total += choose.chance(50) ? columns : choose.between(0, columns);
  }
  const std::vector<Index> listed = entries(std::max(total, columns));
  const auto [least, most] = std::ranges::minmax(listed);
  Tensor& table = paging.table;
  table.type = draw_index_type(choose, least, most);
  table.dims = {{paging.sequence, rows, 0}, {paging.position, columns, 1}};
  table.buffer = add_codes(draft.c, "table", table.type, std::ssize(listed),
                           [&](Index i) { return static_cast<std::uint64_t>(listed[static_cast<std::size_t>(i)]); });
  paging.row_start = add_index_tensor(draft, "starts", {{paging.sequence, rows, 1}}, starts);
}

}  // namespace

Index draw_page_count(Draft& draft) {
  const Index entries = draft.bounds[draft.paged->sequence] * columns_of(draft);
  return draft.choose.chance(25) ? draft.choose.between(1, entries) : entries + draft.choose.between(0, 2);
}

void draw_table(Draft& draft, Index pages, std::optional<Index> far_page) {
  Choices& choose = draft.choose;
  Paging& paging = draft.c.operand.paging.emplace(Paging{draft.paged->sequence, draft.paged->position});
  Index& rows = draft.bounds[paging.sequence];
  Index columns = columns_of(draft);
  if (!draft.unmasked && choose.chance(2)) (choose.chance(50) ? rows : columns) = 0;
  draft.bounds[paging.position] = columns * draft.paged->page_size;

  const auto entries = [&](Index count) { return draw_entries(choose, count, pages, far_page); };
  if (rows * columns > 0 && choose.chance(15)) {
    draw_csr_table(draft, paging, rows, columns, entries);
    return;
  }
  const Index row_stride = choose.chance(4) ? 0 : 1;
  paging.table = add_index_tensor(draft, "table", {{paging.sequence, rows, row_stride}, {paging.position, columns, 1}},
                                  entries(rows * columns));
  if (choose.chance(3)) paging.row_start = add_index_tensor(draft, "starts", {}, std::array{choose.between(-2, 2)});
}

}  // namespace tile_verify::generator
