// Tensors of a safetensors file.
#pragma once

#include <tile_verify/buffer.hpp>

#include <string_view>

namespace tile_verify {

// The tensor's bytes, within those of the file. Throws a BadInput, to which the caller adds the file's name.
StoredBytes safetensors_tensor(const StoredBytes& file, std::string_view name);

}  // namespace tile_verify
