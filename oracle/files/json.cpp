#include "files/json.hpp"

#include "json_parser.hpp"
#include "support/filesystem.hpp"

#include <fmt/format.h>

#include <charconv>
#include <optional>

namespace tile_verify {
namespace {

// Not mapped, so that a pipe works too.
std::string read_limited(const std::filesystem::path& file) {
  std::error_code no_size;
  const bool is_too_large = std::filesystem::file_size(file, no_size) > limits::kCaseFileBytes && !no_size;
  std::string text = is_too_large ? "" : read_file(file, limits::kCaseFileBytes + 1);
  if (is_too_large || std::ssize(text) > limits::kCaseFileBytes)
    throw Refused(Refusal::TooLarge, "", fmt::format("a case file has at most {} MiB", limits::kCaseFileBytes >> 20),
                  file.string());
  return text;
}

// With a leading dot, if it starts at a key.
std::optional<std::string> path_to(const Json& from, const Json& target) {
  if (&from == &target) return "";
  if (const auto* array = std::get_if<Json::Array>(&from.value)) {
    for (std::size_t i = 0; i < (*array)->size(); ++i) {
      if (auto rest = path_to((**array)[i], target)) return fmt::format("[{}]{}", i, *rest);
    }
  } else if (const auto* object = std::get_if<Json::Object>(&from.value)) {
    for (const JsonMember& member : **object) {
      if (auto rest = path_to(member.value, target)) return "." + member.key + *rest;
    }
  }
  return std::nullopt;
}

// The line of the deepest key on the path that the file has, or 0.
int line_on(const Json& from, std::string_view path) {
  if (const auto* array = std::get_if<Json::Array>(&from.value); array != nullptr && path.starts_with('[')) {
    std::size_t i = 0;
    std::from_chars(path.data() + 1, path.data() + path.size(), i);
    return i < (*array)->size() ? line_on((**array)[i], path.substr(path.find(']') + 1)) : 0;
  }
  if (const auto* object = std::get_if<Json::Object>(&from.value); object != nullptr && path.starts_with('.')) {
    for (const JsonMember& member : **object) {
      if (!path.substr(1).starts_with(member.key)) continue;
      const std::string_view rest = path.substr(1 + member.key.size());
      if (rest.empty() || rest[0] == '.' || rest[0] == '[') return std::max(member.line, line_on(member.value, rest));
    }
  }
  return 0;
}

}  // namespace

Document Document::load(const std::filesystem::path& file) {
  return parse(read_limited(file), file.parent_path(), file.string());
}

Document Document::parse(std::string_view text, const std::filesystem::path& folder, std::string name) {
  Document document;
  document.folder_ = std::filesystem::absolute(folder.empty() ? "." : folder);
  document.name_ = std::move(name);
  try {
    document.root_ = std::make_unique<Json>(parse_json(text));
  } catch (const Refused& refused) {
    throw refused.in_file(document.name_);
  }
  return document;
}

std::string Document::place_of(const Json& value) const {
  const std::string path = path_to(root(), value).value_or("");
  return path.substr(path.starts_with('.') ? 1 : 0);
}

Refused Document::locate(const Refused& refused) const {
  const int line = name_.empty() ? 0 : line_on(root(), "." + refused.place());
  return refused.in_file(line > 0 ? fmt::format("{}:{}", name_, line) : name_);
}

}  // namespace tile_verify
