// nvcc's output on disk. An entry holds while every file that nvcc read has the same contents, and no new
// header in one of the `searched` folders could take the place of one.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace tile_verify::compile {

using Paths = std::vector<std::filesystem::path>;

// Changes when any of the files does. It reads none of them.
std::string fingerprint_of(const Paths& files);

struct Compiled {
  std::string ptx;
  Paths inputs;
};

// Any number of threads and processes may share the cache. A damaged or unwritable one only costs time.
std::optional<Compiled> find_cached(std::string_view key, const Paths& searched);
void store_cached(std::string_view key, const Paths& searched, const Compiled& compiled);

}  // namespace tile_verify::compile
