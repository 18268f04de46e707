#include "support/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace tile_verify {
namespace {

constexpr std::size_t kLongestName = 100;
constexpr std::size_t kMostListed = 16;

bool same_letter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

std::string listed(std::span<const std::string_view> names) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i)
    text += (i == 0 ? "" : i + 1 == names.size() ? " and " : ", ") + excerpt(names[i]);
  return text;
}

}  // namespace

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before(b.size() + 1);
  std::vector<std::size_t> above(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
        row[j] = std::min(row[j], before[j - 2] + 1);
    }
  }
  return row.back();
}

std::string suggestion(std::string_view typed, std::span<const std::string_view> valid) {
  if (valid.empty()) return "there are none";
  typed = typed.substr(0, kLongestName);
  std::string_view nearest;
  std::size_t least = kLongestName + 1;
  for (std::string_view name : valid) {
    const std::size_t distance = edit_distance(typed, name.substr(0, kLongestName));
    if (distance >= least) continue;
    least = distance;
    nearest = name;
  }
  if (least * 5 <= std::max(typed.size(), nearest.size()) * 2) return fmt::format("did you mean {}?", excerpt(nearest));
  if (valid.size() == 1) return "the only choice is " + excerpt(nearest);
  if (valid.size() <= kMostListed) return "the choices are " + listed(valid);
  return fmt::format("the nearest of the {} choices is {}", valid.size(), excerpt(nearest));
}

std::string in_quotes(std::string_view text) {
  std::string result = "\"";
  for (char letter : text) {
    if (static_cast<unsigned char>(letter) < 0x20 || letter == 0x7F) {
      result += fmt::format("\\u{:04x}", static_cast<int>(letter));
      continue;
    }
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter;
  }
  return result + '"';
}

std::string excerpt(std::string_view text) {
  if (text.size() <= kLongestName) return in_quotes(text);
  std::size_t end = kLongestName;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;  // Not inside a UTF-8 character.
  return in_quotes(text.substr(0, end)) + "...";
}

}  // namespace tile_verify
