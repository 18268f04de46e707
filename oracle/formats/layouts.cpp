// Named layouts: a pool's dims, and the window and paging that reach into it.
#include "formats/format_use.hpp"
#include "pool.hpp"
#include "support/checked.hpp"
#include "support/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace tile_verify {
namespace {

constexpr AxisId kFirstAxis{0};
constexpr AxisId kSecondAxis{1};
constexpr Index kMostDerivedLengths = Index{1} << 24;

struct Placement {
  OutputLayout layout;
  std::optional<Paging> paging;
};

Type index_type(const Buffer& buffer, Type usual = Type::I32) {
  const auto* stored = std::get_if<StoredBytes>(&buffer.source);
  const Type type = stored != nullptr ? stored->values_type.value_or(usual) : usual;
  return is_integer(type) && bits_of(type) >= 8 ? type : usual;
}

Index entries_of(const Buffer& buffer) { return buffer.size() / (bits_of(index_type(buffer)) / 8); }

Index entry_at(const Buffer& buffer, Index i) {
  if (i >= entries_of(buffer))
    throw Refused(Refusal::BufferTooSmall, "",
                  fmt::format("{} has {} entries, and needs {}", excerpt(buffer.name), entries_of(buffer), i + 1));
  const Type type = index_type(buffer);
  const int spare_bits = 64 - bits_of(type);
  Index code = 0;
  buffer.read(i * (bits_of(type) / 8), {reinterpret_cast<std::uint8_t*>(&code), std::size_t(bits_of(type) / 8)});
  return is_unsigned(type) ? code : code << spare_bits >> spare_bits;
}

// One entry for each coordinate of the first axis.
Tensor along_first_axis(const Case& c, BufferId buffer, Type usual = Type::I32, Index offset = 0) {
  return {buffer, index_type(c.buffer(buffer), usual), {{kFirstAxis, c.space[kFirstAxis].extent, 1}}, offset};
}

BufferId required_buffer(const NamedLayout& given, std::optional<BufferId> buffer, std::string_view key) {
  if (!buffer) refuse_shape(fmt::format(R"({} needs "{}", the name of a buffer)", given.name, key));
  return *buffer;
}

Index last_total(const Case& c, BufferId totals) {
  const Index sequences = c.space[kFirstAxis].extent;
  if (sequences > limits::kCells)
    throw Refused(Refusal::TooLarge, "", fmt::format("{} sequences are too many", sequences));
  return std::max<Index>(entry_at(c.buffer(totals), sequences), 0);
}

// FlashInfer states a length as a count of pages and the fill of the last.
BufferId add_flashinfer_lengths(Case& c, BufferId indptr, BufferId last_page_len, Index page_size) {
  const Index sequences = c.space[kFirstAxis].extent;
  if (sequences > kMostDerivedLengths)
    throw Refused(Refusal::TooLarge, "", fmt::format("last_page_len serves at most {} sequences", kMostDerivedLengths));
  Bytes bytes(static_cast<std::size_t>(sequences) * sizeof(Index));
  for (Index b = 0; b < sequences; ++b) {
    const Index pages = checked::minus(entry_at(c.buffer(indptr), b + 1), entry_at(c.buffer(indptr), b));
    const Index length =
        pages < 1 ? 0 : checked::plus(checked::times(pages - 1, page_size), entry_at(c.buffer(last_page_len), b));
    std::memcpy(&bytes[static_cast<std::size_t>(b) * sizeof length], &length, sizeof length);
  }
  return add_named_buffer(c, "lengths", StoredBytes::owning(std::move(bytes), Type::I64));
}

Placement place_by_table(Case& c, const NamedLayout& given, bool csr, PoolDims pool) {
  const BufferId table = required_buffer(given, given.table, "table\" or \"slots");
  const Index sequences = c.space[kFirstAxis].extent;
  const Index page_size = pool.dims[1].extent;
  const Index entries = entries_of(c.buffer(table));
  const Index columns_needed = ceil_div(c.space[kSecondAxis].extent, page_size);
  Paging paging{kFirstAxis, kSecondAxis, {table, index_type(c.buffer(table))}};
  std::optional<BufferId> lengths = given.lengths;
  if (csr) {
    const BufferId indptr = required_buffer(given, given.indptr, "indptr");
    paging.row_start = along_first_axis(c, indptr);
    paging.table.dims = {{kFirstAxis, sequences, 0}, {kSecondAxis, std::min(columns_needed, last_total(c, indptr)), 1}};
    if (!lengths)
      lengths =
          add_flashinfer_lengths(c, indptr, required_buffer(given, given.last_page_len, "last_page_len"), page_size);
  } else {
    // A family draws its table after the dims are known, so that buffer is still empty.
    if (!given.columns && entries % sequences != 0)
      refuse_shape(fmt::format(R"(the table's {} entries are not {} equal rows; give "columns")", entries, sequences));
    const Index columns = given.columns.value_or(entries > 0 ? entries / sequences : columns_needed);
    paging.table.dims = {{kFirstAxis, sequences, columns}, {kSecondAxis, columns, 1}};
  }
  Placement placement{{pool.size, std::move(pool.dims), given.offset}, std::move(paging)};
  if (lengths) placement.layout.window = {{.axis = kSecondAxis, .until = along_first_axis(c, *lengths)}};
  return placement;
}

Placement place_by_slot(const Case& c, const NamedLayout& given, PoolDims pool) {
  if (given.table || given.lengths || given.columns || given.indptr || given.last_page_len)
    refuse_shape(R"("slots" stand in place of a table and its lengths)");
  const AxisWindow window{.axis = kFirstAxis, .at = along_first_axis(c, *given.slots, Type::I64)};
  return {{pool.size, std::move(pool.dims), given.offset, {window}}};
}

Placement place_packed(const Case& c, const NamedLayout& given) {
  if (c.space.rank() < 2) refuse_shape("packed needs the space [sequence, position, ...], with two axes or more");
  const BufferId totals = required_buffer(given, given.totals, "totals");
  std::vector<Dim> dims = row_major_dims(c.space);
  dims.erase(dims.begin());
  dims[0] = {kSecondAxis, last_total(c, totals), given.slot_stride.value_or(dims[0].stride)};
  const Index size = checked::plus(given.offset, checked::times(dims[0].extent, dims[0].stride));
  const AxisWindow window{
      .axis = kSecondAxis, .origin = along_first_axis(c, totals), .until = along_first_axis(c, totals, Type::I32, 1)};
  return {{std::max<Index>(size, 1), std::move(dims), given.offset, {window}}};
}

Placement place(Case& c, NamedLayout given, int value_bits) {
  const LayoutRecipe& layout = layout_named(given.name);
  given.name = layout.name;
  const auto takes = [&](std::string_view key) { return std::ranges::count(layout.keys, key) > 0; };
  const auto refuse_foreign = [&](const auto& keys) {
    for (const auto& [key, field] : keys) {
      if (given.*field && !takes(key)) refuse_shape(fmt::format(R"({} takes no "{}")", layout.name, key));
    }
  };
  refuse_foreign(kLayoutNumberKeys);
  refuse_foreign(kLayoutBufferKeys);
  if (c.space.rank() == 0) refuse_shape("a layout needs the case's space");

  if (takes("totals")) return place_packed(c, given);
  if (layout.order == PageOrder::None) {
    std::vector<Dim> dims = row_major_dims(c.space);
    return {{checked::plus(given.offset, dims[0].extent * dims[0].stride), dims, given.offset}};
  }
  PoolDims pool = pool_dims(c.space, given, value_bits);
  return given.slots ? place_by_slot(c, given, std::move(pool))
                     : place_by_table(c, given, takes("indptr"), std::move(pool));
}

}  // namespace

std::span<const LayoutRecipe> all_layouts() {
  using Keys = std::vector<std::string_view>;
  static const Keys vllm{"pages", "page_size",   "table",       "lengths",    "columns",
                         "slots", "page_stride", "slot_stride", "head_stride"};
  static const Keys flashinfer{"pages",   "page_size", "table",       "indptr",      "last_page_len",
                               "lengths", "slots",     "page_stride", "slot_stride", "head_stride"};
  static const Keys sglang{"pages", "table", "lengths", "columns", "slots", "page_stride", "head_stride"};
  static const std::vector<LayoutRecipe> layouts{
      {"row_major", "a dense array of the space's shape"},
      {"packed", "[token, ...]: sequences end to end, by running totals", PageOrder::None, {"totals", "slot_stride"}},
      {"vllm_nhd", "[page, slot, head, dim]", PageOrder::SlotHeadDim, vllm},
      {"vllm_hnd", "[page, head, slot, dim]", PageOrder::HeadSlotDim, vllm},
      {"vllm_old_k", "[page, head, dim / x, slot, x], x values in 16 bytes", PageOrder::HeadChunkSlotDim, vllm},
      {"vllm_old_v", "[page, head, dim, slot]", PageOrder::HeadDimSlot, vllm},
      {"flashinfer_nhd", "[page, slot, head, dim], with a CSR table", PageOrder::SlotHeadDim, flashinfer},
      {"flashinfer_hnd", "[page, head, slot, dim], with a CSR table", PageOrder::HeadSlotDim, flashinfer},
      {"sglang", "[token, head, dim]: pages of one token", PageOrder::SlotHeadDim, sglang},
  };
  return layouts;
}

void apply_layout(Case& c, const NamedLayout& layout) {
  Placement placement = place(c, layout, bits_of(c.operand.values.codes.type));
  c.operand.values.codes.dims = std::move(placement.layout.dims);
  c.operand.values.codes.offset = placement.layout.offset;
  c.operand.window = std::move(placement.layout.window);
  c.operand.paging = std::move(placement.paging);
}

void apply_output_layout(Case& c, const NamedLayout& layout) {
  if (layout_named(layout.name).order != PageOrder::None && !layout.slots)
    refuse_shape(R"(an output reaches a pool by "slots", not through a table)");
  c.output.layout = place(c, layout, std::max(8 * output_element_bytes(c), 8)).layout;
}

}  // namespace tile_verify
