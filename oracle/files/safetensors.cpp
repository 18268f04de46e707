#include "files/safetensors.hpp"

#include "files/mapped_file.hpp"
#include "files/node.hpp"
#include "support/checked.hpp"
#include "support/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace tile_verify {
namespace {

constexpr std::uint64_t kMaxHeaderBytes = 100'000'000;  // The format's own limit.
constexpr std::string_view kMetadataKey = "__metadata__";

bool starts_an_object(std::span<const std::uint8_t> text) {
  const auto is_space = [](std::uint8_t c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; };
  const auto first = std::ranges::find_if_not(text, is_space);
  return first != text.end() && *first == '{';
}

std::string_view safetensors_header(std::span<const std::uint8_t> file) {
  std::uint64_t length = 0;
  if (file.size() <= sizeof length)
    throw BadInput(fmt::format("truncated: it ends at byte {}, before its header", file.size()));
  std::memcpy(&length, file.data(), sizeof length);
  if (!starts_an_object(file.subspan(sizeof length)))
    throw BadInput("not a safetensors file: no JSON header starts at byte 8");
  if (length > kMaxHeaderBytes)
    throw BadInput(fmt::format("its header claims {} bytes, and the limit is {}", length, kMaxHeaderBytes));
  if (length > file.size() - sizeof length)
    throw BadInput(fmt::format("truncated: it ends at byte {}, inside its header of {} bytes", file.size(), length));
  return {reinterpret_cast<const char*>(&file[sizeof length]), length};
}

// Every dtype but BOOL is letters and then its width: I32, BF16, F8_E4M3, F4.
Index dtype_bits(const Node& node) {
  const std::string dtype = node.text();
  if (dtype == "BOOL") return 8;
  Index bits = 0;
  std::from_chars(dtype.data() + std::min(dtype.find_first_of("123456789"), dtype.size()), dtype.data() + dtype.size(),
                  bits);
  if (bits == 0) node.refuse("unknown dtype " + excerpt(dtype));
  return bits;
}

NamedTensor read_safetensor(const StoredBytes& data, std::string_view name, const Node& entry) {
  const std::vector<Node> offsets = entry["data_offsets"].tuple(2, "[begin, end]");
  const Index begin = offsets[0].integer(0);
  const Index end = offsets[1].integer(begin);
  if (end > std::ssize(data.bytes))
    entry.refuse(
        fmt::format("truncated: the tensor ends at byte {} of the data, and the file has {}", end, data.bytes.size()));
  NamedTensor tensor{std::string(name), entry["dtype"].text()};
  Index bits = dtype_bits(entry["dtype"]);
  for (const Node& extent : entry["shape"].items())
    bits = checked::times(bits, tensor.shape.emplace_back(extent.integer(0)));
  if (ceil_div(bits, 8) != end - begin)
    entry.refuse(fmt::format("its dtype and shape make {} bytes, and its offsets {}", ceil_div(bits, 8), end - begin));
  tensor.data = slice_of(data, begin, end - begin);
  // A named layout takes a table's type from its buffer.
  if (tensor.type == "I32" || tensor.type == "I64")
    tensor.data->values_type = tensor.type == "I32" ? Type::I32 : Type::I64;
  return tensor;
}

StoredBytes data_after(const StoredBytes& file, std::string_view header) {
  const Index start = 8 + std::ssize(header);
  return slice_of(file, start, std::ssize(file.bytes) - start);
}

}  // namespace

bool is_safetensors(std::span<const std::uint8_t> file) {
  std::uint64_t length = 0;
  if (file.size() <= sizeof length) return false;
  std::memcpy(&length, file.data(), sizeof length);
  return length <= kMaxHeaderBytes && starts_an_object(file.subspan(sizeof length));
}

std::vector<NamedTensor> parse_safetensors(const StoredBytes& file) {
  const std::string_view header = safetensors_header(file.bytes);
  const Document document = Document::parse(header, "/");
  std::vector<NamedTensor> tensors;
  for (const auto& [name, entry] : Node(document).members()) {
    if (name != kMetadataKey) tensors.push_back(read_safetensor(data_after(file, header), name, entry));
  }
  return tensors;
}

StoredBytes safetensors_tensor(const StoredBytes& file, std::string_view name) {
  const std::string_view header = safetensors_header(file.bytes);
  const Document document = Document::parse(header, "/");
  std::vector<std::string_view> names;
  for (const auto& [key, entry] : Node(document).members()) {
    if (key == kMetadataKey) continue;
    if (key == name) return *read_safetensor(data_after(file, header), name, entry).data;
    names.push_back(key);
  }
  throw BadInput(fmt::format("there is no tensor {}; {}", excerpt(name), suggestion(name, names)));
}

}  // namespace tile_verify
