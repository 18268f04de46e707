#include "files/model_file.hpp"

#include "files/gguf.hpp"
#include "files/mapped_file.hpp"
#include "files/safetensors.hpp"
#include "formats/catalog.hpp"
#include "support/filesystem.hpp"
#include "support/spelling.hpp"

#include <tile_verify/validate.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace tile_verify {
namespace {

ModelTensor as_matrix(NamedTensor stored) {
  ModelTensor tensor{std::move(stored)};
  const auto format = std::ranges::find(all_formats(), tensor.type, &Format::gguf_type);
  if (format != all_formats().end()) tensor.format = format->name;
  if (tensor.type == "F8_E4M3") tensor.codes = Type::E4M3;
  if (tensor.type == "F8_E5M2") tensor.codes = Type::E5M2;
  if (tensor.type == "F8_E4M3FNUZ") tensor.codes = Type::E4M3FNUZ;
  if (tensor.type == "F8_E5M2FNUZ") tensor.codes = Type::E5M2FNUZ;
  Index values = 1;
  for (Index extent : tensor.shape) values *= extent;
  tensor.columns = tensor.shape.empty() ? 1 : tensor.shape.back();
  tensor.rows = values == 0 ? 0 : values / tensor.columns;
  return tensor;
}

StoredBytes bytes_of_rows(const ModelTensor& tensor, Index first_row, Index rows) {
  if (!tensor.known() || first_row < 0 || rows < 1 || rows > tensor.rows - first_row)
    throw BadInput(!tensor.known() ? fmt::format("tensor {} is {}, which no named format describes",
                                                 excerpt(tensor.name), tensor.type)
                                   : fmt::format("tensor {} has {} rows, and not {} from row {}", excerpt(tensor.name),
                                                 tensor.rows, rows, first_row));
  const Index row_bytes = std::ssize(tensor.data->bytes) / tensor.rows;
  return slice_of(*tensor.data, first_row * row_bytes, rows * row_bytes);
}

std::vector<NamedTensor> parse_model(const std::filesystem::path& path, const StoredBytes& file) {
  const std::string_view text(reinterpret_cast<const char*>(file.bytes.data()), file.bytes.size());
  if (text.starts_with("version https://git-lfs"))
    throw BadInput("this is a pointer of Git LFS, and not the model; run `git lfs pull`");
  return path.extension() == ".gguf" || is_gguf(file.bytes) ? parse_gguf(file) : parse_safetensors(file);
}

// As llama.cpp and Hugging Face name them. Empty for another name.
std::vector<std::filesystem::path> numbered_parts(const std::filesystem::path& path) {
  constexpr std::size_t kEndingSize = std::string_view("-00001-of-00003").size();
  const std::string stem = path.stem();
  if (stem.size() < kEndingSize) return {};
  int count = 0;
  std::from_chars(&stem[stem.size() - 5], stem.data() + stem.size(), count);
  std::vector<std::filesystem::path> parts;
  for (int part = 1; part <= count; ++part) {
    parts.emplace_back(path).replace_filename(fmt::format(
        "{}-{:05}-of-{:05}{}", stem.substr(0, stem.size() - kEndingSize), part, count, path.extension().string()));
  }
  if (std::ranges::count(parts, path) == 0) parts.clear();
  return parts;
}

}  // namespace

ModelFile::ModelFile(const std::filesystem::path& path) : path_(path), mapped_(map_file(path)) {
  for (NamedTensor& tensor : naming_file(path, [&] { return parse_model(path, mapped_); }))
    tensors_.push_back(as_matrix(std::move(tensor)));
  drop_pages(mapped_.bytes);  // The vocabulary was read only to skip it.
}

const ModelTensor& ModelFile::tensor_named(std::string_view name) const {
  const std::vector<NamedTensor> stored(tensors_.begin(), tensors_.end());
  return tensors_[naming_file(path_, [&] { return find_tensor(stored, name); })];
}

Case ModelFile::rows_case(const ModelTensor& tensor, Index first_row, Index rows) const {
  return naming_file(path_, [&] {
    Case c{.space = {{{"row", rows}, {"column", tensor.columns}}}};
    const BufferId blocks = c.add_buffer({"blocks", bytes_of_rows(tensor, first_row, rows)});
    if (tensor.codes) {
      c.operand.values.codes = {
          blocks, *tensor.codes, {{AxisId{0}, rows, tensor.columns}, {AxisId{1}, tensor.columns, 1}}};
    } else {
      apply_format(c, {tensor.format, blocks});
    }
    c.levels = default_levels(c.space);
    validate(c);
    return c;
  });
}

void ModelFile::drop_rows(const ModelTensor& tensor, Index first_row, Index rows) const {
  const auto done = naming_file(path_, [&] { return bytes_of_rows(tensor, first_row, rows); }).bytes;
  // A fault maps a whole folio of the file, and so brings back rows that were dropped before.
  constexpr std::ptrdiff_t kPastAnyFolio = 8 << 20;
  const std::ptrdiff_t before = std::min(done.data() - mapped_.bytes.data(), kPastAnyFolio);
  drop_pages({done.data() - before, done.size() + static_cast<std::size_t>(before)});
}

bool is_model_file(const std::filesystem::path& path) {
  if (path.extension() == ".gguf" || path.extension() == ".safetensors") return true;
  const std::string start = contents_of(path, 4096).value_or("");
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(start.data()), start.size());
  return is_gguf(bytes) || is_safetensors(bytes);
}

std::vector<std::filesystem::path> model_parts(const std::filesystem::path& path) {
  std::vector<std::filesystem::path> parts = numbered_parts(path);
  const StoredBytes file = map_file(path);
  const Index stated = is_gguf(file.bytes) ? naming_file(path, [&] { return gguf_parts(file.bytes); }) : 1;
  if (stated > 1 && stated != std::ssize(parts))
    throw BadInput(fmt::format(
        "{}: this is one of {} parts, and the others are found by name: end each as in \"-00001-of-{:05}.gguf\"",
        path.string(), stated, stated));
  if (parts.empty()) parts.push_back(path);
  return parts;
}

std::filesystem::path part_with_tensor(const std::filesystem::path& path, std::string_view name) {
  std::vector<std::filesystem::path> parts = numbered_parts(path);
  std::erase(parts, path);
  parts.insert(parts.begin(), path);
  std::vector<std::string> seen;
  for (const std::filesystem::path& part : parts) {
    const ModelFile model(part);
    for (const ModelTensor& tensor : model.tensors()) {
      if (tensor.name == name) return part;
      seen.push_back(tensor.name);
    }
  }
  throw BadInput(fmt::format("{}: there is no tensor {}; {}", path.string(), excerpt(name),
                             suggestion(name, std::vector<std::string_view>(seen.begin(), seen.end()))));
}

}  // namespace tile_verify
