// Numbers, paths and buffers as JSON.
#include "files/case_writer.hpp"
#include "files/words.hpp"
#include "support/filesystem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

namespace tile_verify {
namespace {

JsonText hex_json(std::span<const std::uint8_t> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  text.reserve(2 * bytes.size());
  for (std::uint8_t byte : bytes) text.append({kDigits[byte >> 4], kDigits[byte & 15]});
  return JsonText::string(text);
}

bool can_list_values(const StoredBytes& stored) {
  constexpr std::size_t kMostListedBytes = 1 << 18;  // Numbers take several times the room of hex.
  return stored.values_type && std::ranges::count(words::kValueTypes, name_of(*stored.values_type)) > 0 &&
         stored.bytes.size() <= kMostListedBytes && stored.bytes.size() * 8 % bits_of(*stored.values_type) == 0;
}

JsonText values_json(std::span<const std::uint8_t> bytes, Type type) {
  const auto width = static_cast<std::size_t>(bits_of(type) / 8);
  const int spare_bits = 64 - bits_of(type);
  JsonText values = JsonText::list();
  for (std::size_t at = 0; at < bytes.size(); at += width) {
    Index code = 0;
    std::memcpy(&code, &bytes[at], width);
    if (type == Type::F32) {
      values.add(float_json(F32{static_cast<std::uint32_t>(code)}));
    } else {
      values.add(is_unsigned(type) ? code : code << spare_bits >> spare_bits);
    }
  }
  return values;
}

void add_stored(JsonText& json, const StoredBytes& stored, const std::filesystem::path& folder) {
  if (stored.file && std::ssize(stored.bytes) > kMaxEmbeddedBytes) {
    json.add("file", path_json(stored.file->path, folder));
    if (!stored.file->tensor.empty()) json.add("tensor", JsonText::string(stored.file->tensor));
  } else if (can_list_values(stored)) {
    json.add("type", JsonText::string(name_of(*stored.values_type)));
    json.add("values", values_json(stored.bytes, *stored.values_type));
  } else {
    json.add("hex", hex_json(stored.bytes));
  }
}

}  // namespace

JsonText boolean_json(bool value) { return JsonText::literal(value ? "true" : "false"); }

JsonText float_json(double value) {
  if (!std::isfinite(value))
    return JsonText::string(fmt::format("{}{:016x}", words::kBitsPrefix, std::bit_cast<std::uint64_t>(value)));
  return JsonText::literal(value == 0 && std::signbit(value) ? "-0.0" : fmt::format("{}", value));
}

JsonText float_json(F32 value) {
  const float number = value.value();
  if (std::isnan(number)) return JsonText::string(fmt::format("{}{:08x}", words::kBitsPrefix, value.bits));
  if (std::isinf(number)) return float_json(std::copysign(1e39, number));  // Rounds to infinity.
  // A reader rounds to f64 first, which takes a few of the shortest spellings to a neighbour.
  const std::string shortest = fmt::format("{}", number);
  double read_back = 0;
  std::from_chars(shortest.data(), shortest.data() + shortest.size(), read_back);
  return float_json(F32::of(static_cast<float>(read_back)) == value ? read_back : double{number});
}

JsonText path_json(const std::filesystem::path& path, const std::filesystem::path& folder) try {
  return JsonText::string(path_from(folder, path).string());
} catch (const std::filesystem::filesystem_error&) {
  return JsonText::string(path.string());
}

JsonText buffer_json(const Buffer& buffer, const std::filesystem::path& folder) {
  JsonText json = JsonText::object();
  if (buffer.use == BufferUse::Unwritten)
    return json.add("role", JsonText::string("scratch")).add("bytes", buffer.size());
  if (const auto* random = std::get_if<RandomBytes>(&buffer.source)) {
    json.add("random", JsonText::literal(std::to_string(random->seed))).add("bytes", random->size);
  } else if (const auto* filled = std::get_if<FilledBytes>(&buffer.source)) {
    json.add("fill", hex_json(filled->pattern)).add("bytes", filled->size);
  } else {
    add_stored(json, std::get<StoredBytes>(buffer.source), folder);
  }
  JsonText patches = JsonText::list();
  for (const Patch& patch : buffer.patches) patches.add(JsonText::list({patch.offset, hex_json(patch.bytes)}));
  if (!patches.empty()) json.add("patches", std::move(patches));
  if (buffer.use == BufferUse::Writable) json.add("writable", boolean_json(true));
  return json;
}

}  // namespace tile_verify
