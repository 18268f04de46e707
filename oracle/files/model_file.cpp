#include "files/model_file.hpp"

#include "files/mapped_file.hpp"
#include "formats/catalog.hpp"
#include "support/spelling.hpp"

#include <tile_verify/validate.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify {
namespace {

ModelTensor as_matrix(GgufTensor stored) {
  ModelTensor tensor{std::move(stored)};
  const auto format = std::ranges::find(all_formats(), tensor.type, &Format::gguf_type);
  if (format != all_formats().end()) tensor.format = format->name;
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

}  // namespace

ModelFile::ModelFile(const std::filesystem::path& path) : path_(path), mapped_(map_file(path)) {
  for (GgufTensor& tensor : naming_file(path, [&] { return parse_gguf(mapped_); }))
    tensors_.push_back(as_matrix(std::move(tensor)));
  drop_pages(mapped_.bytes);  // The vocabulary was read only to skip it.
}

const ModelTensor& ModelFile::tensor_named(std::string_view name) const {
  const std::vector<GgufTensor> stored(tensors_.begin(), tensors_.end());
  return tensors_[naming_file(path_, [&] { return find_gguf_tensor(stored, name); })];
}

Case ModelFile::rows_case(const ModelTensor& tensor, Index first_row, Index rows) const {
  return naming_file(path_, [&] {
    Case c{.space = {{{"row", rows}, {"column", tensor.columns}}}};
    const BufferId blocks = c.add_buffer({"blocks", bytes_of_rows(tensor, first_row, rows)});
    apply_format(c, {tensor.format, blocks});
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
  std::error_code error;
  return path.extension() == ".gguf" || (is_regular_file(path, error) && is_gguf(map_file(path).bytes));
}

}  // namespace tile_verify
