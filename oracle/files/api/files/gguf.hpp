// Tensors of a GGUF file, versions 2 and 3. Throws a BadInput, to which the caller adds the file's name.
#pragma once

#include <tile_verify/buffer.hpp>

#include <string_view>

namespace tile_verify {

struct GgufTensor {
  std::string name;
  std::string type;          // As ggml spells it, such as "Q4_K"; "type 57" for one that is newer than this program.
  std::vector<Index> shape;  // Coarsest first, as in NumPy: the reverse of the file's order.
  std::optional<StoredBytes> data;  // Absent where the type's size is unknown.
};

bool is_gguf(std::span<const std::uint8_t> file);
std::vector<GgufTensor> parse_gguf(const StoredBytes& file);
// Its place among the tensors.
std::size_t find_gguf_tensor(std::span<const GgufTensor> tensors, std::string_view name);
StoredBytes gguf_tensor(const StoredBytes& file, std::string_view name);

}  // namespace tile_verify
