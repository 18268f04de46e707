// nvcc's output on disk. An entry holds while every file that nvcc read has the same contents.
#pragma once

#include "compile/files.hpp"

namespace tile_verify::compile {

struct Compiled {
  std::string ptx;
  Paths inputs;
};

// Any number of threads and processes may share the cache. A damaged or unwritable one only costs time.
std::optional<Compiled> find_cached(std::string_view key);
void store_cached(std::string_view key, const Compiled& compiled);

}  // namespace tile_verify::compile
