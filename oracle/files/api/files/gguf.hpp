// Tensors of a GGUF file, versions 2 and 3. Throws a BadInput, to which the caller adds the file's name.
#pragma once

#include "files/named_tensor.hpp"

#include <string_view>

namespace tile_verify {

bool is_gguf(std::span<const std::uint8_t> file);
std::vector<NamedTensor> parse_gguf(const StoredBytes& file);
// How many files the model is split into.
Index gguf_parts(std::span<const std::uint8_t> file);
StoredBytes gguf_tensor(const StoredBytes& file, std::string_view name);

}  // namespace tile_verify
