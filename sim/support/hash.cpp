#include "support/hash.hpp"

// As a header alone, so that programs which link this library need no other.
#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

namespace tile_verify {

std::string content_hash(std::string_view contents) {
  const XXH128_hash_t hash = XXH3_128bits(contents.data(), contents.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace tile_verify
