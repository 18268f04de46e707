// Reading files, and making folders.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace tile_verify {

// At most so many bytes, of a pipe too. Throws a BadInput that names the file.
std::string read_file(const std::filesystem::path& file, std::size_t most_bytes = SIZE_MAX);

// The same for a regular file that need not be there, or be readable.
std::optional<std::string> contents_of(const std::filesystem::path& file, std::size_t most_bytes = SIZE_MAX);

// With its parents. Throws a BadInput that names it.
void make_folder(const std::filesystem::path& folder);

// A fresh folder inside another, removed with its contents. Throws filesystem_error.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace tile_verify
