// Any bytes are refused, or hold a tensor that lies inside them.
#include "files/safetensors.hpp"

#include "fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tile_verify;
  try {
    fuzzing::touch(safetensors_tensor({{data, size}}, "counting"));
    for (const NamedTensor& tensor : parse_safetensors({{data, size}})) fuzzing::touch(*tensor.data);
  } catch (const BadInput&) {
    return 0;
  }
  return 0;
}
