// Files for tests: the project's own, and scratch ones.
#pragma once

#include "support/filesystem.hpp"

#include <filesystem>
#include <string>
#include <string_view>

namespace tile_verify::testing {

std::filesystem::path source_path(std::string_view relative);
std::filesystem::path build_path(std::string_view relative);
inline std::string read_text(const std::filesystem::path& file) { return read_file(file); }

class ScratchFolder : public TemporaryFolder {
 public:
  std::filesystem::path write(std::string_view name, std::string_view contents) const;
};

}  // namespace tile_verify::testing
