// The named formats and layouts, for whoever lists them or reads their keys.
#pragma once

#include <tile_verify/formats.hpp>

#include <span>

namespace tile_verify {

class FormatUse;

struct Format {
  std::string_view name;
  std::string_view summary;
  std::string_view held_to;  // The library whose output the tests compare it with; empty if none.
  Encoded (*describe)(FormatUse& use);
  Index block = 1;                        // The extent of the last axis is usually a multiple of this.
  std::vector<std::string_view> parts;    // Its buffers, besides the main one.
  std::vector<std::string_view> options;  // Among "group", "type", "bits", "scale_type" and "swizzled_scales".
  std::string_view gguf_type;             // As ggml spells it; empty if it is not one of GGUF's.
};

// Whether a format can do without it.
constexpr bool is_optional_part(std::string_view part) { return part == "codebook" || part == "g_idx"; }

std::span<const Format> all_formats();
// Whatever the case of the name.
const Format& format_named(std::string_view name);

// The order of a page's dims.
enum class PageOrder : std::uint8_t { None, SlotHeadDim, HeadSlotDim, HeadChunkSlotDim, HeadDimSlot };

struct LayoutRecipe {
  std::string_view name;
  std::string_view summary;
  PageOrder order = PageOrder::None;
  std::vector<std::string_view> keys;  // As NamedLayout names them.
};

std::span<const LayoutRecipe> all_layouts();
const LayoutRecipe& layout_named(std::string_view name);

// For the loader, which reads NamedLayout's fields by name.
struct LayoutNumberKey {
  std::string_view key;
  std::optional<Index> NamedLayout::* field;
};

struct LayoutBufferKey {
  std::string_view key;
  std::optional<BufferId> NamedLayout::* field;
};

inline constexpr auto kLayoutNumberKeys = std::to_array<LayoutNumberKey>({
    {"pages", &NamedLayout::pages},
    {"page_size", &NamedLayout::page_size},
    {"page_stride", &NamedLayout::page_stride},
    {"slot_stride", &NamedLayout::slot_stride},
    {"head_stride", &NamedLayout::head_stride},
    {"columns", &NamedLayout::columns},
});

inline constexpr auto kLayoutBufferKeys = std::to_array<LayoutBufferKey>({
    {"table", &NamedLayout::table},
    {"lengths", &NamedLayout::lengths},
    {"indptr", &NamedLayout::indptr},
    {"last_page_len", &NamedLayout::last_page_len},
    {"slots", &NamedLayout::slots},
    {"totals", &NamedLayout::totals},
});

}  // namespace tile_verify
