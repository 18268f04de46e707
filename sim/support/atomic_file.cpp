#include "support/atomic_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <tile_verify/refusal.hpp>

#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <optional>
#include <random>

namespace tile_verify {
namespace {

namespace fs = std::filesystem;

// The temporaries' names, where a signal handler can read them. Few are ever open at once.
std::array<std::atomic<const char*>, 64> unfinished_files;

void replace_unfinished(const char* old_name, const char* new_name) {
  for (std::atomic<const char*>& slot : unfinished_files) {
    const char* expected = old_name;
    if (slot.compare_exchange_strong(expected, new_name)) return;
  }
}

bool is_descriptor_link(const fs::path& path) {
  std::error_code missing;
  return fs::equivalent(path.parent_path(), "/proc/self/fd", missing);
}

// Also to a file that is not there yet. It stops at /proc/self/fd/N, which stands for a descriptor and not for a name.
fs::path follow_links(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code no_link;
  for (int links = 0; links < kMostLinks && !is_descriptor_link(path); ++links) {
    const fs::path next = fs::read_symlink(path, no_link);
    if (no_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

// Opening such a file again would lose the shell's offset, and replacing it would lose what was written before.
std::optional<int> descriptor_behind(const fs::path& path) {
  if (is_descriptor_link(path)) {
    const std::string name = path.filename();
    int number = -1;
    std::from_chars(name.data(), name.data() + name.size(), number);
    return number;
  }
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return std::nullopt;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open_file{};
    if (fstat(stream, &open_file) == 0 && open_file.st_dev == file.st_dev && open_file.st_ino == file.st_ino)
      return stream;
  }
  return std::nullopt;
}

}  // namespace

bool is_stream(const fs::path& path) {
  std::error_code error;
  const fs::file_type type = fs::status(path, error).type();
  return descriptor_behind(follow_links(path)) || (type != fs::file_type::regular && type != fs::file_type::not_found);
}

AtomicFile::AtomicFile(const fs::path& path) : name_(path) {
  const fs::path followed = follow_links(path);
  if (const std::optional<int> stream = descriptor_behind(followed)) {
    descriptor_ = Descriptor(fcntl(*stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  } else if (is_stream(path)) {
    descriptor_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    target_ = fs::absolute(followed);
    open_temporary();
    remove_temporary();
    return;
  }
  if (!descriptor_.is_open()) fail();
}

AtomicFile::~AtomicFile() { remove_temporary(); }

void AtomicFile::open_temporary() {
  // Not named by process id, which containers that share a folder have in common.
  std::random_device random;
  temporary_ = target_.parent_path() / fmt::format(".tile-verify-{:08x}{:08x}.tmp", random(), random());
  replace_unfinished(nullptr, temporary_.c_str());
  descriptor_ = Descriptor(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!descriptor_.is_open()) {
    const int cause = errno;
    remove_temporary();
    errno = cause;
    fail();
  }
  if (struct stat older{}; stat(target_.c_str(), &older) == 0) fchmod(descriptor_.number(), older.st_mode & 0777);
}

void AtomicFile::remove_temporary() {
  if (temporary_.empty()) return;
  descriptor_ = {};
  unlink(temporary_.c_str());
  replace_unfinished(temporary_.c_str(), nullptr);
  temporary_.clear();
}

void AtomicFile::fail() const {
  throw BadInput(fmt::format("{}: cannot be written: {}", name_.string(), std::generic_category().message(errno)));
}

void AtomicFile::append(std::string_view text) {
  append(std::span(reinterpret_cast<const std::uint8_t*>(text.data()), text.size()));
}

void AtomicFile::append(std::span<const std::uint8_t> bytes) {
  if (!descriptor_.is_open()) open_temporary();
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_.number(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes = bytes.subspan(static_cast<std::size_t>(written));
  }
}

void AtomicFile::commit() {
  if (!descriptor_.is_open()) open_temporary();
  if (close(descriptor_.release()) != 0) fail();
  if (temporary_.empty()) return;
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  replace_unfinished(temporary_.c_str(), nullptr);
  temporary_.clear();
}

void write_file(const fs::path& path, std::string_view contents) {
  AtomicFile file(path);
  file.append(contents);
  file.commit();
}

void remove_unfinished_files() noexcept {
  for (const std::atomic<const char*>& slot : unfinished_files) {
    if (const char* name = slot.load()) unlink(name);
  }
}

}  // namespace tile_verify
