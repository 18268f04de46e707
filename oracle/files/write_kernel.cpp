// Someone's own kernel as JSON.
#include "case/outputs.hpp"
#include "files/case_writer.hpp"
#include "files/words.hpp"

#include <algorithm>

namespace tile_verify {
namespace {

JsonText scalar_json(const ScalarArgument& scalar) {
  switch (scalar.type) {
    case ScalarType::I8: return Index{static_cast<std::int8_t>(scalar.bits)};
    case ScalarType::I16: return Index{static_cast<std::int16_t>(scalar.bits)};
    case ScalarType::I32: return Index{static_cast<std::int32_t>(scalar.bits)};
    case ScalarType::I64: return static_cast<Index>(scalar.bits);
    case ScalarType::F32: return float_json(F32{static_cast<std::uint32_t>(scalar.bits)});
    case ScalarType::F64: return float_json(std::bit_cast<double>(scalar.bits));
    default: return JsonText::literal(std::to_string(scalar.bits));
  }
}

JsonText pointer_json(std::string_view name, Index offset) {
  if (offset == 0) return JsonText::string(name);
  return JsonText::object().add("buffer", JsonText::string(name)).add("offset", offset);
}

JsonText struct_json(const StructArgument& structure, JsonText fields) {
  const auto is_pointer = [](const Argument& field) {
    return !std::holds_alternative<ScalarArgument>(field) && !std::holds_alternative<StructArgument>(field);
  };
  if (structure.in_memory && std::ranges::all_of(structure.fields, is_pointer))
    return JsonText::object().add("pointers", std::move(fields));
  JsonText json = JsonText::object().add("struct", std::move(fields));
  if (!structure.in_memory) return json;
  return JsonText::object().add("pointer_to", json);
}

JsonText arguments_json(const Case& c, const std::vector<Argument>& arguments) {
  JsonText json = JsonText::list();
  for (const Argument& argument : arguments) {
    if (const auto* scalar = std::get_if<ScalarArgument>(&argument)) {
      json.add(
          JsonText::object().add(words::kScalarTypes[static_cast<std::size_t>(scalar->type)], scalar_json(*scalar)));
    } else if (const auto* buffer = std::get_if<BufferArgument>(&argument)) {
      json.add(pointer_json(c.buffer(buffer->buffer).name, buffer->offset));
    } else if (const auto* output = std::get_if<OutputArgument>(&argument)) {
      json.add(pointer_json(output_at(c, output->output).name, output->offset));
    } else if (const auto* structure = std::get_if<StructArgument>(&argument)) {
      json.add(struct_json(*structure, arguments_json(c, structure->fields)));
    } else {
      json.add(JsonText::literal("null"));
    }
  }
  return json;
}

JsonText dim3_json(const std::array<Index, 3>& dims) {
  const int count = dims[2] != 1 ? 3 : dims[1] != 1 ? 2 : 1;
  return JsonText::list({dims.begin(), dims.begin() + count});
}

JsonText launch_json(const Case& c, const UserKernel& kernel, const std::filesystem::path& folder) {
  JsonText json = JsonText::object();
  json.add(kernel.language == KernelLanguage::Ptx ? "ptx" : "source", path_json(kernel.path, folder));
  json.add("entry", JsonText::string(kernel.entry));
  if (!kernel.arch.empty()) json.add("arch", JsonText::string(kernel.arch));
  if (kernel.convention != CallConvention::Cuda)
    json.add("convention", word_json(words::kConventions, kernel.convention));
  JsonText flags = JsonText::list();
  for (const std::string& flag : kernel.flags) flags.add(JsonText::string(flag));
  if (!flags.empty()) json.add("flags", std::move(flags));
  JsonText folders = JsonText::list();
  for (const std::string& include : kernel.include_folders) folders.add(path_json(include, folder));
  if (!folders.empty()) json.add("include", std::move(folders));
  json.add("grid", dim3_json(kernel.grid)).add("block", dim3_json(kernel.block));
  if (kernel.shared_bytes != 0) json.add("shared", kernel.shared_bytes);
  if (kernel.cooperative) json.add("cooperative", boolean_json(true));
  json.add("args", arguments_json(c, kernel.arguments));
  return json;
}

}  // namespace

JsonText kernel_json(const Case& c, const UserKernel& kernel, const std::filesystem::path& folder) {
  if (kernel.followed_by.empty()) return launch_json(c, kernel, folder);
  JsonText json = JsonText::list();
  for (const UserKernel* launch : launches_of(kernel)) json.add(launch_json(c, *launch, folder));
  return json;
}

}  // namespace tile_verify
