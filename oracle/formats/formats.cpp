// Finding a format or a layout by name, and applying a format.
#include "formats/format_use.hpp"
#include "support/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace tile_verify {
namespace {

template <class Entry>
const Entry& entry_named(std::span<const Entry> entries, std::string_view what, std::string_view name) {
  const auto lower = [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); };
  std::vector<std::string_view> names;
  for (const Entry& entry : entries) {
    if (std::ranges::equal(entry.name, name, {}, {}, lower)) return entry;
    names.push_back(entry.name);
  }
  refuse_shape(fmt::format("there is no {} {}; {}", what, excerpt(name), suggestion(name, names)));
}

void require_key(const Format& format, std::span<const std::string_view> keys, std::string_view key, bool given) {
  if (given && std::ranges::find(keys, key) == keys.end())
    refuse_shape(fmt::format("{} takes no {}", format.name, excerpt(key)));
}

}  // namespace

std::span<const Format> all_formats() {
  static const std::vector<Format> formats = [] {
    std::vector<Format> all = gguf_formats();
    std::ranges::move(gguf_grid_formats(), std::back_inserter(all));
    std::ranges::move(planar_formats(), std::back_inserter(all));
    return all;
  }();
  return formats;
}

const Format& format_named(std::string_view name) { return entry_named(all_formats(), "format", name); }

const LayoutRecipe& layout_named(std::string_view name) { return entry_named(all_layouts(), "layout", name); }

void apply_format(Case& c, const NamedFormat& format) {
  const Format& entry = format_named(format.name);
  for (const auto& [part, buffer] : format.parts) require_key(entry, entry.parts, part, true);
  require_key(entry, entry.options, "group", format.group.has_value());
  require_key(entry, entry.options, "bits", format.bits.has_value());
  require_key(entry, entry.options, "type", format.type.has_value());
  require_key(entry, entry.options, "scale_type", format.scale_type.has_value());
  require_key(entry, entry.options, "swizzled_scales", format.swizzled_scales);
  FormatUse use(c, format);
  c.operand.values = entry.describe(use);
}

}  // namespace tile_verify
