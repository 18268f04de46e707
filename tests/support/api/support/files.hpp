// Files for tests: the project's own, and scratch ones.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tile_verify::testing {

std::filesystem::path source_path(std::string_view relative);
std::filesystem::path build_path(std::string_view relative);
std::string read_text(const std::filesystem::path& file);

// A fresh folder, removed with its contents at the end of the scope.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path write(std::string_view name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

}  // namespace tile_verify::testing
