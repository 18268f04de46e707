// The tensors of a GGUF or safetensors model, as cases of some rows each.
#pragma once

#include "files/named_tensor.hpp"

#include <tile_verify/case.hpp>

#include <filesystem>

namespace tile_verify {

// A tensor as a matrix: every dim but the last is part of a row's number.
struct ModelTensor : NamedTensor {
  std::string format;         // The named format of its type; empty where there is none.
  std::optional<Type> codes;  // Of an fp8 tensor, which needs no format.
  Index rows = 0;             // 0 for a tensor without values.
  Index columns = 0;

  bool known() const { return !format.empty() || codes; }
};

// Mapped, not read. Every failure is a BadInput that names the file.
class ModelFile {
 public:
  explicit ModelFile(const std::filesystem::path& path);

  const std::vector<ModelTensor>& tensors() const { return tensors_; }
  const ModelTensor& tensor_named(std::string_view name) const;

  // A valid case that decodes these rows to f32, over the space [row, column]. Its buffer is those rows alone.
  Case rows_case(const ModelTensor& tensor, Index first_row, Index rows) const;
  // Takes finished rows out of memory. A case that still has them stays right.
  void drop_rows(const ModelTensor& tensor, Index first_row, Index rows) const;

 private:
  std::filesystem::path path_;
  StoredBytes mapped_;
  std::vector<ModelTensor> tensors_;
};

// By its extension, or else by its first bytes.
bool is_model_file(const std::filesystem::path& path);

// All the parts of a model whose name ends as in "-00001-of-00003.gguf", whether they are there or not; of another, the
// file itself. Throws BadInput for a part that was renamed, since the others cannot be found.
std::vector<std::filesystem::path> model_parts(const std::filesystem::path& path);

// The part that has this tensor. Throws a BadInput with the nearest name.
std::filesystem::path part_with_tensor(const std::filesystem::path& path, std::string_view name);

}  // namespace tile_verify
