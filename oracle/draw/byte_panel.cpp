// The bytes that one result was made from, against those that the oracle reads for it.
#include <fmt/format.h>

#include <algorithm>

#include "html.hpp"
#include "panels.hpp"
#include "support/text.hpp"

namespace tile_verify::drawing {
namespace {

using diagnosis::ByteUse;

constexpr Index kBytesInARow = 64;
constexpr std::size_t kMostByteRows = 24;  // Of one buffer.
constexpr int kByteEdge = 11;
constexpr int kOffsetWidth = 130;

const std::vector<Key> kByteKeys{{std::string(kPlainFill), "expected, and read"},
                                 {std::string(kWildFill), "expected, and not read"},
                                 {std::string(kWrongFill), "read, and not expected"},
                                 {"#8c510a", "other bits of it were read"},
                                 {"#8856c8", "read more often than the others"}};

const Key& key_of(const ByteUse& use) {
  if (use.is_missing && use.is_extra) return kByteKeys[3];
  return kByteKeys[use.is_missing ? 1 : use.is_extra ? 2 : use.is_repeated ? 4 : 0];
}

// Those with a difference are kept first.
std::vector<Index> rows_to_show(const std::map<Index, bool>& is_right) {
  std::vector<Index> rows;
  rows.reserve(is_right.size());
  for (const auto& [row, right] : is_right) rows.push_back(row);
  std::ranges::stable_partition(rows, [&](Index row) { return !is_right.at(row); });
  rows.resize(std::min(rows.size(), kMostByteRows));
  std::ranges::sort(rows);
  return rows;
}

std::string buffer_picture(const std::string& buffer, const std::map<Index, ByteUse>& uses) {
  std::map<Index, bool> is_right;
  for (const auto& [offset, use] : uses)
    is_right.try_emplace(offset / kBytesInARow, true).first->second &= &key_of(use) == kByteKeys.data();
  const std::vector<Index> rows = rows_to_show(is_right);
  std::string shapes;
  int y = 0;
  for (const Index row : rows) {
    const Index first = row * kBytesInARow;
    shapes += fmt::format(
        R"(<text x="{}" y="{}" text-anchor="end">{}</text><rect x="{}" y="{}" width="{}" height="{}" fill="{}"/>)",
        kOffsetWidth - 6, y + kByteEdge / 2, count_text(first), kOffsetWidth, y, kBytesInARow * kByteEdge, kByteEdge,
        kIdleFill);
    for (auto at = uses.lower_bound(first); at != uses.lower_bound(first + kBytesInARow); ++at) {
      const Key& key = key_of(at->second);
      shapes += fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}"><title>byte {}: {}</title></rect>)",
                            kOffsetWidth + (at->first - first) * kByteEdge, y, kByteEdge - 1, kByteEdge, key.fill,
                            count_text(at->first), key.meaning);
    }
    y += kByteEdge + 2;
  }
  const Index left_out = std::ssize(is_right) - std::ssize(rows);
  return caption(buffer + (left_out > 0 ? fmt::format(", but for {}", count_text(left_out, "more row")) : "")) +
         fmt::format("<svg width=\"{}\" height=\"{}\">{}</svg>\n", kOffsetWidth + kBytesInARow * kByteEdge, y, shapes);
}

}  // namespace

std::string byte_panel(const diagnosis::ByteUses& bytes) {
  if (bytes.empty()) return {};
  std::string html = caption("One box a byte. Rows that play no part are left out.") + legend(kByteKeys);
  for (const auto& [buffer, uses] : bytes) html += buffer_picture(buffer, uses);
  return section("The bytes behind the first wrong value", html);
}

}  // namespace tile_verify::drawing
