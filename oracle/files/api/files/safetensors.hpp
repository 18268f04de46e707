// Tensors of a safetensors file. Throws a BadInput, to which the caller adds the file's name.
#pragma once

#include "files/named_tensor.hpp"

#include <string_view>

namespace tile_verify {

// By its first bytes, which are all that it needs.
bool is_safetensors(std::span<const std::uint8_t> file);
std::vector<NamedTensor> parse_safetensors(const StoredBytes& file);
// The tensor's bytes, within those of the file. It does not look at the others.
StoredBytes safetensors_tensor(const StoredBytes& file, std::string_view name);

}  // namespace tile_verify
