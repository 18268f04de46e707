// Named formats and cache layouts. Each stands for a description in a case's own terms, never for a decoder.
// docs/formats.md lists them. These functions throw Refused for an unknown name, or a shape that does not fit.
#pragma once

#include <tile_verify/case.hpp>
#include <tile_verify/refusal.hpp>

#include <map>

namespace tile_verify {

struct NamedFormat {
  std::string name;
  BufferId buffer{};  // The blocks, or the packed codes.
  // The format's other buffers, such as "scales". One that is left out is the case's buffer of that name.
  std::map<std::string, BufferId, std::less<>> parts;
  std::optional<Index> group;  // Values under one scale.
  std::optional<Type> type;    // Of the codes.
  std::optional<Type> scale_type;
  bool swizzled_scales = false;  // In tiles of 128 rows by 4 scales, as Blackwell's matmuls read them.
  std::optional<Index> bits;     // Of GPTQ's codes, in place of `type`.
};

// Sets the operand's values, and may add a codebook to the case's buffers. If the operand has dims and an offset,
// as after apply_layout, they say where each value would lie unpacked. Otherwise the space is row-major.
void apply_format(Case& c, const NamedFormat& format);

// A buffer of indices has the type that it was stored with, or else i32 (i64 for slots).
struct NamedLayout {
  std::string name;
  std::optional<Index> pages;
  std::optional<Index> page_size;
  // In values. By default the pool is dense.
  Index offset = 0;
  std::optional<Index> page_stride;
  std::optional<Index> slot_stride;
  std::optional<Index> head_stride;

  // Through a page table, over the space [sequence, position, head, dim].
  std::optional<BufferId> table;
  std::optional<Index> columns;  // Of the table. By default, its entries divided among the sequences.
  std::optional<BufferId> lengths;
  std::optional<BufferId> indptr;         // FlashInfer's.
  std::optional<BufferId> last_page_len;  // FlashInfer's, in place of `lengths`.
  // Or by slot, over the space [token, head, dim]. A negative slot is skipped. Either space may omit the head.
  std::optional<BufferId> slots;
  // Or for "packed", the running totals of the lengths, from 0.
  std::optional<BufferId> totals;
};

// Sets the operand's dims, offset, window and paging. Set its type first: one layout depends on it.
void apply_layout(Case& c, const NamedLayout& layout);

// Sets the output's layout. Set its type and the operand first.
void apply_output_layout(Case& c, const NamedLayout& layout);

}  // namespace tile_verify
