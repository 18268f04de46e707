// Files that are written whole or not at all. Every failure is a BadInput that names the file.
#pragma once

#include "support/descriptor.hpp"

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace tile_verify {

// A device, a pipe, /dev/fd/N, or the file that standard output or error goes to.
bool is_stream(const std::filesystem::path& path);

// Takes its name at commit(). Without one, nothing is left behind and an older file stays as it was.
// A stream is written in place.
class AtomicFile {
 public:
  // Refuses a path that cannot be written, but leaves nothing on disk until the first append().
  explicit AtomicFile(const std::filesystem::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void append(std::string_view text);
  void append(std::span<const std::uint8_t> bytes);
  void commit();

 private:
  void open_temporary();
  void remove_temporary();
  [[noreturn]] void fail() const;

  std::filesystem::path name_;       // As the user gave it.
  std::filesystem::path target_;     // With links followed.
  std::filesystem::path temporary_;  // Empty while there is none.
  Descriptor descriptor_;
};

void write_file(const std::filesystem::path& path, std::string_view contents);

// For a signal handler that is about to end the process, when no destructor will run.
void remove_unfinished_files() noexcept;

}  // namespace tile_verify
