// The parts of a case as JSON, the inverse of case_reader.hpp. Keys that hold their default are left out.
#pragma once

#include "files/json_text.hpp"

#include <tile_verify/case.hpp>

#include <filesystem>

namespace tile_verify {

// Past this, a buffer's bytes are named by their file, not written out.
inline constexpr Index kMaxEmbeddedBytes = Index{4} << 20;

template <class Enum>
JsonText word_json(std::span<const std::string_view> words, Enum value) {
  return JsonText::string(words[static_cast<std::size_t>(value)]);
}

JsonText boolean_json(bool value);
JsonText float_json(F32 value);
JsonText float_json(double value);
JsonText path_json(const std::filesystem::path& path, const std::filesystem::path& folder);
JsonText buffer_json(const Buffer& buffer, const std::filesystem::path& folder);
// Saves beside the case file, as .npy, the bytes that nothing else can hold.
void move_large_buffers_to_files(std::span<Buffer> buffers, const std::filesystem::path& case_file);

JsonText space_json(const Space& space);
JsonText contract_json(const Contract& contract);
JsonText axis_json(const Case& c, AxisId axis);
JsonText index_source_json(const Case& c, const IndexSource& source);
JsonText operand_json(const Case& c, const Operand& operand);
JsonText output_json(const Case& c, const Output& output);
JsonText kernel_json(const Case& c, const UserKernel& kernel, const std::filesystem::path& folder);

}  // namespace tile_verify
