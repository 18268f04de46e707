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

// Absolute, with the links among its folders resolved. A link to a file keeps its own name and place: its extension
// says what it is, and a compiler looks for headers beside it. Throws filesystem_error.
std::filesystem::path resolved_path(const std::filesystem::path& path);

// The way to `path` from `folder`, for a file in that folder to name it by. Throws filesystem_error.
std::filesystem::path path_from(const std::filesystem::path& folder, const std::filesystem::path& path);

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
