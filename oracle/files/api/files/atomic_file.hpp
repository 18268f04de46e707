// Files that are written whole or not at all. Every failure is a BadInput that names the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace tile_verify {

// Takes its name at commit(). Without one, nothing is left behind and an older file stays as it was.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void append(std::string_view text);
  void append(std::span<const std::uint8_t> bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path name_;       // As the user gave it.
  std::filesystem::path target_;     // With links followed.
  std::filesystem::path temporary_;  // Empty for a device or a pipe, which is written in place.
  int descriptor_ = -1;
};

void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace tile_verify
