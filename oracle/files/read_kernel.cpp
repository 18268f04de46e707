// Someone's own kernel, and its arguments.
#include "case/outputs.hpp"
#include "files/case_reader.hpp"
#include "files/words.hpp"
#include "formats/format_use.hpp"
#include "model/floats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace tile_verify {
namespace {

std::uint64_t read_scalar_bits(ScalarType type, const Node& value) {
  using enum ScalarType;
  if (type == F32) return read_f32(value).bits;
  if (type == F64) return read_f64_bits(value);
  if (type == U64) return value.unsigned_integer();
  if (type == I64) return static_cast<std::uint64_t>(value.integer());
  const Index count = Index{1} << (8 * scalar_bytes(type));
  const Index least = type == I8 || type == I16 || type == I32 ? -count / 2 : 0;
  return static_cast<std::uint64_t>(value.integer(least, least + count - 1) & (count - 1));
}

ScalarArgument read_scalar(const Node& node) {
  node.allow_keys({"bool", "f16", "bf16"}, words::kScalarTypes);
  const auto members = node.members();
  if (members.size() != 1) node.refuse(R"(a scalar has one key, its type, as in {"i32": 16})");
  const auto& [name, value] = members.front();
  if (name == "bool") return {ScalarType::U8, value.boolean() ? 1U : 0U};
  if (name == "f16") return {ScalarType::U16, model::to_f16(read_f32(value).value()).bits};
  if (name == "bf16") return {ScalarType::U16, model::to_bf16(read_f32(value).value()).bits};
  const auto type = static_cast<ScalarType>(std::ranges::find(words::kScalarTypes, name) - words::kScalarTypes.begin());
  return {type, read_scalar_bits(type, value)};
}

Argument read_pointer(const Case& c, const Node& name, Index offset) {
  const std::size_t outputs = output_count(c);
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < outputs; ++i) names.emplace_back(output_at(c, i).name);
  for (const Buffer& buffer : c.buffers) names.emplace_back(buffer.name);
  const std::size_t found = name.one_of("buffer", names);
  if (found < outputs) return OutputArgument{offset, found};
  return BufferArgument{static_cast<BufferId>(found - outputs), offset};
}

Argument read_pointer(const Case& c, const Node& node) {
  if (node.is_null()) return NullArgument{};
  if (node.is_text()) return read_pointer(c, node, 0);
  node.allow_keys({"buffer", "offset"});
  return read_pointer(c, node["buffer"], node.has("offset") ? node["offset"].integer() : 0);
}

StructArgument read_pointer_array(const Case& c, const Node& list) {
  StructArgument array{.in_memory = true};
  for (const Node& item : list.items()) {
    if (item.is_null() || item.is_text()) {
      array.fields.push_back(read_pointer(c, item));
      continue;
    }
    if (!item.is_object()) item.refuse_as_not(R"(a buffer's name, null, or a "buffer" with "offset" or "offsets")");
    item.allow_keys({"buffer", "offset", "offsets"});
    item.refuse_together("offset", "offsets");
    if (const auto offsets = item.find("offsets")) {
      for (const Index offset : offsets->integers()) array.fields.push_back(read_pointer(c, item["buffer"], offset));
    } else {
      array.fields.push_back(read_pointer(c, item));
    }
  }
  return array;
}

// The buffer is named after the argument's place, so that a fault in it reads well.
Argument read_pointer_to_scalar(Case& c, const Node& node, std::string name) {
  const ScalarArgument scalar = read_scalar(node);
  Bytes bytes(static_cast<std::size_t>(scalar_bytes(scalar.type)));
  std::memcpy(bytes.data(), &scalar.bits, bytes.size());
  const std::optional<Type> type = type_named(words::kScalarTypes[static_cast<std::size_t>(scalar.type)]);
  return BufferArgument{add_named_buffer(c, std::move(name), StoredBytes::owning(std::move(bytes), type))};
}

Argument read_argument(Case& c, const Node& node, const std::string& name);

std::vector<Argument> read_arguments(Case& c, const Node& list, const std::string& name) {
  std::vector<Argument> arguments;
  for (const Node& item : list.items())
    arguments.push_back(read_argument(c, item, fmt::format("{}_{}", name, arguments.size())));
  return arguments;
}

Argument read_argument(Case& c, const Node& node, const std::string& name) {
  if (node.is_null() || node.is_text()) return read_pointer(c, node);
  if (!node.is_object()) node.refuse_as_not(R"(a buffer's name, "output", null or a typed scalar such as {"i32": 16})");
  node.allow_keys({"buffer", "offset", "pointer_to", "pointers", "struct", "bool", "f16", "bf16"}, words::kScalarTypes);
  if (node.has("buffer") || node.has("offset")) return read_pointer(c, node);
  if (const auto pointers = node.find("pointers")) {
    node.allow_keys({"pointers"});
    return read_pointer_array(c, *pointers);
  }
  if (const auto pointee = node.find("pointer_to")) {
    node.allow_keys({"pointer_to"});
    if (!pointee->has("struct")) return read_pointer_to_scalar(c, *pointee, name);
    pointee->allow_keys({"struct"});
    return StructArgument{read_arguments(c, (*pointee)["struct"], name), true};
  }
  if (const auto fields = node.find("struct")) {
    node.allow_keys({"struct"});
    return StructArgument{read_arguments(c, *fields, name)};
  }
  return read_scalar(node);
}

std::array<Index, 3> read_dim3(const Node& node) {
  std::array<Index, 3> dims{1, 1, 1};
  if (!node.is_array() || node.size() > dims.size()) node.refuse_as_not("a list of up to three integers, [x, y, z]");
  std::ranges::copy(node.integers(), dims.begin());
  return dims;
}

UserKernel read_launch(Case& c, const Node& node) {
  node.allow_keys({"source", "ptx", "flags", "include", "arch", "convention", "entry", "grid", "block", "shared",
                   "cooperative", "args"});
  for (std::string_view key : {"source", "flags", "include", "arch"}) node.refuse_together("ptx", key);
  UserKernel kernel;
  kernel.language = node.has("ptx") ? KernelLanguage::Ptx : KernelLanguage::Cuda;
  kernel.path = node[node.has("ptx") ? "ptx" : "source"].path();
  for (const Node& flag : node.items_of("flags")) kernel.flags.push_back(flag.text());
  for (const Node& folder : node.items_of("include")) kernel.include_folders.push_back(folder.path());
  if (const auto arch = node.find("arch")) kernel.arch = arch->text();
  if (const auto convention = node.find("convention"))
    kernel.convention = convention->choice<CallConvention>("convention", words::kConventions);
  kernel.entry = node["entry"].text();
  if (const auto grid = node.find("grid")) kernel.grid = read_dim3(*grid);
  if (const auto block = node.find("block")) kernel.block = read_dim3(*block);
  if (const auto shared = node.find("shared")) kernel.shared_bytes = shared->integer();
  if (const auto args = node.find("args")) kernel.arguments = read_arguments(c, *args, "arg");
  if (const auto cooperative = node.find("cooperative")) kernel.cooperative = cooperative->boolean();
  return kernel;
}

}  // namespace

UserKernel read_kernel(Case& c, const Node& node) {
  if (!node.is_array()) return read_launch(c, node);
  if (node.size() == 0) node.refuse("a list of launches has at least one");
  if (node.size() > limits::kLaunches)
    node.refuse(fmt::format("{} launches are more than the limit of {}", node.size(), limits::kLaunches),
                Refusal::TooLarge);
  UserKernel first = read_launch(c, node.at(0));
  for (std::size_t i = 1; i < node.size(); ++i) first.followed_by.push_back(read_launch(c, node.at(i)));
  return first;
}

}  // namespace tile_verify
