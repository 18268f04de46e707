#include "files/type_warnings.hpp"

#include "files/model_file.hpp"
#include "files/npy.hpp"
#include "model/parts.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify {
namespace {

struct SavedType {
  std::string_view name;  // As a case file spells it, where it can.
  std::string_view npy;
  std::string_view model;  // GGUF's and safetensors' spelling.
  int bits;
  bool is_float;
};

// Not bytes, which may hold anything. ml_dtypes saves its bfloat16 as two opaque bytes.
constexpr auto kSavedTypes = std::to_array<SavedType>({
    {"i16", "<i2", "I16", 16, false},
    {"u16", "<u2", "U16", 16, false},
    {"i32", "<i4", "I32", 32, false},
    {"u32", "<u4", "U32", 32, false},
    {"i64", "<i8", "I64", 64, false},
    {"u64", "<u8", "U64", 64, false},
    {"e4m3", "", "F8_E4M3", 8, true},
    {"e5m2", "", "F8_E5M2", 8, true},
    {"e4m3fnuz", "", "F8_E4M3FNUZ", 8, true},
    {"e5m2fnuz", "", "F8_E5M2FNUZ", 8, true},
    {"f16", "<f2", "F16", 16, true},
    {"bf16", "|V2", "BF16", 16, true},
    {"f32", "<f4", "F32", 32, true},
    {"f64", "<f8", "F64", 64, true},
});

const SavedType* saved_type_of(const Buffer& buffer) {
  const auto with = [](std::string_view SavedType::* spelling, std::string_view word) {
    const auto found = std::ranges::find(kSavedTypes, word, spelling);
    return found != kSavedTypes.end() ? &*found : nullptr;
  };
  const auto* stored = std::get_if<StoredBytes>(&buffer.source);
  if (stored == nullptr) return nullptr;
  if (stored->values_type) return with(&SavedType::name, name_of(*stored->values_type));
  if (!stored->file) return nullptr;
  if (stored->file->tensor.empty()) return with(&SavedType::npy, read_npy(stored->file->path).dtype);
  return with(&SavedType::model, ModelFile(stored->file->path).tensor_named(stored->file->tensor).type);
}

// Such as the low words of 64-bit integers, by a stride of 2.
bool reads_one_field_of_each(const SavedType& saved, const Tensor& tensor) {
  const int fields = saved.bits / bits_of(tensor.type);
  return fields > 0 &&
         std::ranges::all_of(tensor.dims, [&](const Dim& dim) { return dim.extent <= 1 || dim.stride % fields == 0; });
}

bool can_be_indices(const SavedType& saved, const Tensor& tensor) {
  return !saved.is_float && reads_one_field_of_each(saved, tensor);
}

// Integers hold a float's bits or packed codes, and bitsandbytes keeps its codes in floats too.
bool can_be_codes(const SavedType& saved, const Tensor& tensor) {
  const int bits = bits_of(tensor.type);
  if (bits < 8) return true;
  if (saved.is_float)
    return is_integer(tensor.type) ? bits == saved.bits || bits == 8 : name_of(tensor.type) == saved.name;
  return bits == 8 || (bits == 16 && saved.bits == 32) || reads_one_field_of_each(saved, tensor);
}

}  // namespace

std::vector<std::string> type_warnings(const Case& c) {
  std::vector<std::string> warnings;
  const auto check = [&](const Tensor& tensor, const model::Path& path, auto can_be_meant) {
    const Buffer& buffer = c.buffer(tensor.buffer);
    const SavedType* saved = saved_type_of(buffer);
    if (saved == nullptr || can_be_meant(*saved, tensor)) return;
    warnings.push_back(
        fmt::format("the buffer \"{}\" holds {} values, and {} reads its bytes as {}; nothing converts them",
                    buffer.name, saved->name, path.text(), name_of(tensor.type)));
  };
  model::for_each_index_tensor(
      c, [&](const Tensor& tensor, const model::Path& path) { check(tensor, path, can_be_indices); });
  model::for_each_value_tensor(
      c, [&](const Tensor& tensor, const model::Path& path) { check(tensor, path, can_be_codes); });
  model::for_each_encoded(c, [&](const Encoded& encoded, const model::Path& path, std::size_t /*depth*/) {
    if (encoded.codebook) check({*encoded.codebook, Type::F32, {{AxisId{}, 2, 1}}}, {"codebook", &path}, can_be_codes);
  });
  return warnings;
}

}  // namespace tile_verify
