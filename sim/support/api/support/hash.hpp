// A name for some contents, for caches.
#pragma once

#include <string>
#include <string_view>

namespace tile_verify {

// XXH3's 128 bits as 32 hex digits: the same in every build and on every machine.
std::string content_hash(std::string_view contents);

}  // namespace tile_verify
