// Writing .npy files, and a case's output as one.
#include "files/npy.hpp"
#include "files/words.hpp"
#include "support/atomic_file.hpp"

#include <tile_verify/refusal.hpp>

#include <fmt/format.h>

namespace tile_verify {
namespace {

std::string output_dtype(const Case& c) {
  const int bytes = output_element_bytes(c);
  const bool native_float = c.output.type == OutputType::F32 || c.output.type == OutputType::F16;
  return fmt::format("{}{}{}", bytes == 1 ? '|' : '<', native_float ? 'f' : 'u', bytes);
}

std::vector<Index> output_shape(const Case& c) {
  if (c.output.layout) return {c.output.layout->size};
  std::vector<Index> shape;
  shape.reserve(c.space.rank());
  for (const Axis& axis : c.space.axes) shape.push_back(axis.extent);
  return shape;
}

}  // namespace

std::string shape_text(const std::vector<Index>& shape) {
  std::string text;
  for (Index extent : shape) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return fmt::format("({}{})", text, shape.size() == 1 ? "," : "");
}

std::string npy_header(std::string_view dtype, const std::vector<Index>& shape) {
  constexpr std::string_view kMagicAndVersion("\x93NUMPY\x01\x00", 8);
  constexpr std::size_t kAlignment = 64;
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", dtype, shape_text(shape));
  text.append(kAlignment - 1 - (kMagicAndVersion.size() + 2 + text.size()) % kAlignment, ' ') += '\n';
  return std::string(kMagicAndVersion) + static_cast<char>(text.size() & 0xFF) + static_cast<char>(text.size() >> 8) +
         text;
}

void write_npy(const std::filesystem::path& path, std::string_view dtype, const std::vector<Index>& shape,
               std::span<const std::uint8_t> data) {
  AtomicFile file(path);
  file.append(npy_header(dtype, shape));
  file.append(data);
  file.commit();
}

void write_output_npy(const std::filesystem::path& path, const Case& c, std::span<const std::uint8_t> output) {
  write_npy(path, output_dtype(c), output_shape(c), output);
}

StoredBytes read_output_npy(const std::filesystem::path& path, const Case& c) {
  NpyArray array = read_npy(path);
  const std::string dtype = output_dtype(c);
  const bool wants_bits = dtype[1] == 'u';
  // An array of one of ml_dtypes' types is saved as raw bytes of its width.
  const bool raw_bits = wants_bits && array.dtype == "|V" + dtype.substr(2);
  if (array.dtype != dtype && !raw_bits)
    throw BadInput(fmt::format("{}: its dtype is {}, and an output of type {} is saved as {}{}", path.string(),
                               array.dtype, words::kOutputTypes[static_cast<std::size_t>(c.output.type)], dtype,
                               wants_bits ? fmt::format(" (its bits: array.view(\"{}\"))", dtype) : ""));
  if (array.shape != output_shape(c))
    throw BadInput(fmt::format("{}: its shape is {}, and the case's output has the shape {}", path.string(),
                               shape_text(array.shape), shape_text(output_shape(c))));
  return std::move(array.data);
}

}  // namespace tile_verify
