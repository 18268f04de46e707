// Any bytes are refused, or hold tensors that lie inside them.
#include "files/gguf.hpp"

#include "fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tile_verify;
  try {
    for (const NamedTensor& tensor : parse_gguf({{data, size}})) {
      if (tensor.data) fuzzing::touch(*tensor.data);
    }
  } catch (const BadInput&) {
    return 0;
  }
  return 0;
}
