// Any bytes are refused, or else their images lie inside them and unpack to no more than they state.
#include "runtime/fat_binary.hpp"

#include <tile_verify/refusal.hpp>

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace tile_verify::runtime;
  for (const Image& image : images_in({data, size})) {
    if (image.stored.data() < data || image.stored.data() + image.stored.size() > data + size) std::abort();
    if (image.is_ptx && text_of(image).size() > image.plain_size) std::abort();
  }
  return 0;
} catch (const tile_verify::BadInput&) {
  return 0;
}
