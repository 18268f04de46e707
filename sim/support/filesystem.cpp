#include "support/filesystem.hpp"

#include "support/descriptor.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

namespace tile_verify {

std::string read_file(const std::filesystem::path& file, std::size_t most_bytes) {
  const auto failure = [&] {
    return BadInput(fmt::format("{}: cannot be read: {}", file.string(), std::generic_category().message(errno)));
  };
  const Descriptor in(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!in.is_open()) throw failure();
  std::string text;
  std::array<char, 1 << 16> chunk{};
  while (text.size() < most_bytes) {
    const ssize_t count = read(in.number(), chunk.data(), std::min(chunk.size(), most_bytes - text.size()));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw failure();
    if (count > 0) text.append(chunk.data(), static_cast<std::size_t>(count));
  }
  return text;
}

std::optional<std::string> contents_of(const std::filesystem::path& file, std::size_t most_bytes) try {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(file, missing)) return std::nullopt;
  return read_file(file, most_bytes);
} catch (const BadInput&) {
  return std::nullopt;
}

std::filesystem::path resolved_path(const std::filesystem::path& path) {
  const std::filesystem::path whole = std::filesystem::absolute(path.empty() ? "." : path);
  if (is_directory(whole)) return canonical(whole);
  return (weakly_canonical(whole.parent_path()) / whole.filename()).lexically_normal();
}

std::filesystem::path path_from(const std::filesystem::path& folder, const std::filesystem::path& path) {
  return resolved_path(path).lexically_proximate(resolved_path(folder));
}

void make_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw BadInput(fmt::format("{}: the folder cannot be made: {}", folder.string(), error.message()));
}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  std::string name = std::filesystem::absolute(parent) / "tile-verify-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::filesystem::filesystem_error("cannot make a folder", parent, {errno, std::generic_category()});
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace tile_verify
