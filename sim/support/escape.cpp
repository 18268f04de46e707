#include "support/escape.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify {
namespace {

bool is_plain(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_'; }

}  // namespace

std::string printable(std::string_view text) {
  // fmt's debug form also quotes the text, and escapes quotes and backslashes, which are harmless here.
  const std::string quoted = fmt::format("{:?}", text);
  std::string shown;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    if (quoted[i] == '\\' && (quoted[i + 1] == '\\' || quoted[i + 1] == '"')) ++i;
    shown += quoted[i];
  }
  return shown;
}

std::string printable_lines(std::string_view text) {
  std::string shown;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    shown += printable(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return shown + printable(text);
}

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (char c : printable_lines(text)) {
    const bool is_markup = c == '<' || c == '>' || c == '&' || c == '"' || c == '\'';
    escaped += is_markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

std::string shell_word(std::string_view text) {
  const auto is_bare = [](char c) { return is_plain(c) || c == '/' || c == '.' || c == '-'; };
  if (!text.empty() && std::ranges::all_of(text, is_bare)) return std::string(text);
  std::string word = "'";
  for (char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::string file_name_from(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  std::string name;
  for (char c : text.substr(0, kLongest)) name += is_plain(c) || (c == '-' && !name.empty()) ? c : '_';
  return name.empty() ? "case" : name;
}

}  // namespace tile_verify
