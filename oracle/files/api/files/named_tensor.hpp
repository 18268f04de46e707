// A tensor of a GGUF or safetensors file.
#pragma once

#include <tile_verify/buffer.hpp>

#include <string_view>

namespace tile_verify {

struct NamedTensor {
  std::string name;
  std::string type;                 // As its file spells it, such as "Q4_K"; "type 57" for one that is too new.
  std::vector<Index> shape;         // Coarsest first, as in NumPy.
  std::optional<StoredBytes> data;  // Absent where the type's size is unknown.
};

// Its place among the tensors. Throws a BadInput with the nearest name.
std::size_t find_tensor(std::span<const NamedTensor> tensors, std::string_view name);

}  // namespace tile_verify
