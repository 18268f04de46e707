// Numbers, bytes and buffers.
#include "case/outputs.hpp"
#include "files/case_reader.hpp"
#include "files/gguf.hpp"
#include "files/mapped_file.hpp"
#include "files/npy.hpp"
#include "files/safetensors.hpp"
#include "files/words.hpp"
#include "support/spelling.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstring>

namespace tile_verify {
namespace {

template <class Float, class Bits>
Bits read_float_bits(const Node& node) {
  if (!node.is_text() || !node.raw_text().starts_with(words::kBitsPrefix))
    return std::bit_cast<Bits>(static_cast<Float>(node.real()));
  const std::string_view digits = std::string_view(node.raw_text()).substr(words::kBitsPrefix.size());
  Bits bits = 0;
  const char* end = std::from_chars(digits.begin(), digits.end(), bits, 16).ptr;
  if (end != digits.end() || digits.size() != 2 * sizeof bits)
    node.refuse(fmt::format("{} is not {} hex digits", excerpt(digits), 2 * sizeof bits));
  return bits;
}

StoredBytes read_values(const Node& node) {
  const Type type = *type_named(words::kValueTypes[node["type"].one_of("type of values", words::kValueTypes)]);
  const Node values = node["values"];
  if (type != Type::F32) return store_integers(type, values.integers(), values);
  Bytes bytes(values.size() * sizeof(F32));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const F32 value = read_f32(values.at(i));
    std::memcpy(&bytes[i * sizeof value], &value, sizeof value);
  }
  return StoredBytes::owning(std::move(bytes), type);
}

StoredBytes read_file_bytes(const Node& node) {
  const std::filesystem::path path = node["file"].path();
  const bool named_gguf = path.extension() == ".gguf";
  const bool has_tensors = named_gguf || path.extension() == ".safetensors" || node.has("tensor");
  if (path.extension() == ".npy" && has_tensors) node["tensor"].refuse("a .npy file holds one array, without a name");
  const std::string tensor = has_tensors ? node["tensor"].text() : "";
  try {
    const StoredBytes file = map_file(path);
    StoredBytes stored = naming_file(path, [&] {
      if (!has_tensors) return parse_npy(file).data;
      return named_gguf || is_gguf(file.bytes) ? gguf_tensor(file, tensor) : safetensors_tensor(file, tensor);
    });
    stored.file = FileOrigin{path.string(), tensor};
    return stored;
  } catch (const BadInput& error) {
    node["file"].refuse(error.what());
  }
}

decltype(Buffer::source) read_buffer_source(const Node& node) {
  if (node.has("values") || node.has("type")) {
    node.allow_keys({"type", "values", "patches", "writable"});
    return read_values(node);
  }
  if (node.has("hex")) {
    node.allow_keys({"hex", "patches", "writable"});
    return StoredBytes::owning(read_hex(node["hex"]));
  }
  if (node.has("file")) {
    node.allow_keys({"file", "tensor", "patches", "writable"});
    return read_file_bytes(node);
  }
  if (node.has("random")) {
    node.allow_keys({"random", "bytes", "patches", "writable"});
    return RandomBytes{node["random"].unsigned_integer(), node["bytes"].integer(0)};
  }
  if (node.has("fill")) {
    node.allow_keys({"fill", "bytes", "patches", "writable"});
    return FilledBytes{read_hex(node["fill"]), node["bytes"].integer(0)};
  }
  node.allow_keys({"values", "hex", "file", "random", "fill", "role", "tensor", "bytes", "patches", "writable"});
  node.refuse(R"(a buffer needs one of "values", "hex", "file", "random" and "fill", or in a family a "role")");
}

}  // namespace

F32 read_f32(const Node& node) { return {read_float_bits<float, std::uint32_t>(node)}; }

std::uint64_t read_f64_bits(const Node& node) { return read_float_bits<double, std::uint64_t>(node); }

Bytes read_hex(const Node& node) {
  const std::string digits = node.text();
  if (digits.size() % 2 != 0) node.refuse(fmt::format("{} hex digits are not whole bytes", digits.size()));
  Bytes bytes(digits.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const char* pair = &digits[2 * i];
    if (std::from_chars(pair, pair + 2, bytes[i], 16).ptr != pair + 2)
      node.refuse(fmt::format("byte {} is not two hex digits", i));
  }
  return bytes;
}

StoredBytes store_integers(Type type, std::span<const Index> values, const Node& where) {
  const int bits = bits_of(type);
  const Index most = std::numeric_limits<Index>::max() >> (64 - bits - (is_unsigned(type) ? 1 : 0));
  const Index least = is_unsigned(type) ? 0 : -most - 1;
  const auto width = static_cast<std::size_t>(bits / 8);
  Bytes bytes(values.size() * width);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] < least || values[i] > most)
      (where.is_array() ? where.at(i) : where)
          .refuse(fmt::format("{} does not fit in {}, which holds {} to {}", values[i], name_of(type), least, most));
    std::memcpy(&bytes[i * width], &values[i], width);
  }
  return StoredBytes::owning(std::move(bytes), type);
}

bool is_scratch(const Node& buffer) {
  const std::optional<Node> role = buffer.find("role");
  return role && role->is_text() && role->raw_text() == "scratch";
}

BufferUse read_buffer_use(const Node& buffer) {
  return buffer.has("writable") && buffer["writable"].boolean() ? BufferUse::Writable : BufferUse::ReadOnly;
}

Initial read_initial(const Node& parent) {
  const std::optional<Node> initial = parent.find("initial");
  return initial ? initial->choice<Initial>("initial state", words::kInitials) : Initial::Unwritten;
}

Buffer read_buffer(std::string_view name, const Node& node) {
  if (is_scratch(node)) {
    node.allow_keys({"role", "bytes", "initial"});
    return writable_buffer(std::string(name), node["bytes"].integer(0), read_initial(node));
  }
  Buffer buffer{std::string(name), read_buffer_source(node), {}, read_buffer_use(node)};
  for (const Node& patch : node.items_of("patches")) {
    const std::vector<Node> parts = patch.tuple(2, R"([byte offset, "hex"])");
    buffer.patches.push_back({parts[0].integer(), read_hex(parts[1])});
  }
  return buffer;
}

}  // namespace tile_verify
