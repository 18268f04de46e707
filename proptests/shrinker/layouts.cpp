// Edits that copy the values that a case reads into plainer tensors, so that a failure that needs a value keeps it.
#include <algorithm>
#include <numeric>

#include "contents.hpp"
#include "edits.hpp"
#include "model/paging.hpp"
#include "model/parts.hpp"
#include "support/integers.hpp"

namespace tile_verify::shrinker {
namespace {

// The codes of `from` in the order that dense dims store them, each read where `place_of` moves its coordinates.
std::vector<Index> codes_under(const Case& c, const Tensor& from, std::span<const Dim> dense, Index count,
                               const std::function<Coords(Coords)>& place_of) {
  std::vector<Index> codes;
  for (Index i = 0; i < count; ++i) {
    Coords a;
    for (const Dim& dim : dense)
      a[dim.axis] = a[dim.axis] * dim.extent + (dim.stride == 0 ? 0 : i / dim.stride % dim.extent);
    const Index index = model::index_of(from, place_of(a));
    codes.push_back(static_cast<Index>(model::code_at(c.buffer(from.buffer), from.type, index)));
  }
  return codes;
}

// Returns false, and changes nothing, if that would be too many values.
bool copy_into(Case& c, Tensor& tensor, std::vector<Dim> dims, const std::function<Coords(Coords)>& place_of) {
  const Index count = make_dense(dims);
  if (count > kMostRewritten) return false;
  store_codes(c, tensor, tensor.type, codes_under(c, tensor, dims, count, place_of));
  tensor.dims = std::move(dims);
  tensor.offset = 0;
  return true;
}

// The pool and its side tensors keep only these pages, in this order.
bool keep_pages(Case& c, std::span<const Index> pages) {
  const AxisId sequence = c.operand.paging->sequence;
  bool kept = true;
  model::for_each_value_tensor(c, [&](Tensor& tensor, const model::Path&) {
    std::vector<Dim> dims = tensor.dims;
    if (std::erase_if(dims, [&](const Dim& dim) { return dim.axis == sequence; }) == 0) return;
    dims.insert(dims.begin(), {sequence, std::ssize(pages), 1});
    kept = kept && copy_into(c, tensor, dims, [&](Coords a) {
             a[sequence] = pages[static_cast<std::size_t>(a[sequence])];
             return a;
           });
  });
  return kept;
}

std::vector<model::PageLookup> every_lookup(const Case& c, const model::Pool& pool) {
  std::vector<model::PageLookup> lookups;
  for (Index i = 0; i < pool.rows * pool.columns; ++i) {
    Coords a;
    a[c.operand.paging->sequence] = i / pool.columns;
    a[c.operand.paging->position] = i % pool.columns * pool.page_size;
    lookups.push_back(model::look_up_page(c, a));
  }
  return lookups;
}

// Rising may make a table the identity, which hides a wrong lookup. KeepWild rises, and leaves wild entries wild.
enum class Numbering : std::uint8_t { Rising, Falling, KeepWild };

// Drops the pages that the table does not name, and writes the table out plainly.
void compact_pool(Case& c, Numbering numbering) {
  const model::Pool pool = model::pool_of(c.operand);
  const Index cells = saturating_mul(pool.rows, pool.columns);
  if (cells == 0 || cells > kMostRewritten) return;
  const std::vector<model::PageLookup> lookups = every_lookup(c, pool);
  std::vector<Index> pages(lookups.size());
  std::ranges::transform(lookups, pages.begin(), &model::PageLookup::page);
  std::ranges::sort(pages);
  pages.erase(std::unique(pages.begin(), pages.end()), pages.end());
  if (numbering == Numbering::Falling) std::ranges::reverse(pages);

  std::vector<Index> entries(lookups.size());
  std::ranges::transform(lookups, entries.begin(), [&](const model::PageLookup& lookup) -> Index {
    if (numbering != Numbering::KeepWild || lookup.entry == lookup.page)
      return std::ranges::find(pages, lookup.page) - pages.begin();
    return lookup.entry < 0 ? lookup.entry : lookup.entry - pool.pages + std::ssize(pages);
  });
  Case compact = c;
  if (!keep_pages(compact, pages)) return;
  Paging& paging = *compact.operand.paging;
  paging.row_start.reset();
  paging.table.dims = {{paging.sequence, pool.rows, pool.columns}, {paging.position, pool.columns, 1}};
  paging.table.offset = 0;
  store_integers(compact, paging.table, entries);
  c = std::move(compact);
}

// Every tensor holds each cell's code at the cell's own coordinates, so neither window nor paging is needed.
void flatten(Case& c) {
  if (c.space.cells() > kMostRewritten) return;
  bool any_masked = false;
  model::for_each_cell(c.space, [&](const Coords& x) { any_masked |= !model::operand_place(c, x).masked.empty(); });
  if (any_masked) return;
  const Case before = c;
  std::vector<Dim> dims;
  for (AxisId axis : c.space.ids()) {
    if (c.space[axis].extent > 1) dims.push_back({axis, c.space[axis].extent, 1});
  }
  model::for_each_value_tensor(c, [&](Tensor& tensor, const model::Path&) {
    copy_into(c, tensor, dims, [&](const Coords& x) { return model::operand_place(before, x).a; });
  });
  c.operand.window.clear();
  c.operand.paging.reset();
}

// Bytes that count up from `first`, so that a value says where it was read.
void count_up(Case& c, Tensor& tensor, Index first) {
  constexpr Index kMostCounted = 100;
  const auto reach = model::reach_of(tensor.dims, tensor.offset);
  if (!reach || reach->second >= kMostCounted) return;
  std::vector<Index> codes(static_cast<std::size_t>(reach->second + 1));
  std::iota(codes.begin(), codes.end(), first);
  store_codes(c, tensor, Type::U8, codes);
}

void widen(Case& c, Tensor& tensor) {
  const Buffer& buffer = c.buffer(tensor.buffer);
  if (model::capacity_of(buffer, tensor.type) <= kMostRewritten)
    store_integers(c, tensor, integers_in(buffer, tensor.type));
}

bool is_listed_as(const Case& c, const Tensor& tensor, Type type) {
  const auto* stored = std::get_if<StoredBytes>(&c.buffer(tensor.buffer).source);
  return tensor.type == type && stored != nullptr && stored->values_type == type;
}

}  // namespace

void list_type_edits(Case& c, Edits& edits) {
  model::for_each_value_tensor(c, [&](Tensor& tensor, const model::Path&) {
    const Index first = &tensor == &c.operand.values.codes ? 1 : 101;
    if (!is_listed_as(c, tensor, Type::U8)) edits.emplace_back([&c, &tensor, first] { count_up(c, tensor, first); });
  });
  model::for_each_index_tensor(c, [&](Tensor& tensor, const model::Path&) {
    if (!is_listed_as(c, tensor, Type::I32)) edits.emplace_back([&c, &tensor] { widen(c, tensor); });
  });
}

void list_layout_edits(Case& c, Edits& edits) {
  if (c.operand.paging || !c.operand.window.empty()) edits.emplace_back([&c] { flatten(c); });
  if (c.operand.paging) {
    for (Numbering numbering : {Numbering::Rising, Numbering::Falling, Numbering::KeepWild})
      edits.emplace_back([&c, numbering] { compact_pool(c, numbering); });
  }
  model::for_each_tensor(c, [&](Tensor& tensor, const model::Path&) {
    edits.emplace_back([&c, &tensor] { copy_into(c, tensor, tensor.dims, std::identity{}); });
  });
}

}  // namespace tile_verify::shrinker
