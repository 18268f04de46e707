// The few things that compiling does with files.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace tile_verify::compile {

using Paths = std::vector<std::filesystem::path>;

std::optional<std::string> contents_of(const std::filesystem::path& file);
std::string environment(const char* name);  // Empty if it is not set.
// Changes when any of the files does. It reads none of them.
std::string fingerprint_of(const Paths& files);

// A fresh folder inside another, removed with its contents. Throws filesystem_error.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace tile_verify::compile
