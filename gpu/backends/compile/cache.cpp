#include "compile/cache.hpp"

#include "support/atomic_file.hpp"
#include "support/filesystem.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <tile_verify/refusal.hpp>

#include <sstream>

namespace tile_verify::compile {
namespace {

std::optional<std::filesystem::path> entry_path(std::string_view key) {
  std::filesystem::path root = environment("XDG_CACHE_HOME");
  if (!root.is_absolute()) root = std::filesystem::path(environment("HOME")) / ".cache";
  if (!root.is_absolute()) return std::nullopt;
  return root / "tile-verify" / "nvcc" / content_hash(key);
}

// The files in those folders that an #include of this input might find first.
std::string rivals_of(const std::filesystem::path& input, const Paths& searched) {
  std::string rivals;
  const std::string& name = input.native();
  for (std::size_t slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
    for (const std::filesystem::path& folder : searched) {
      const std::string rival = folder.native() + name.substr(slash);
      if (access(rival.c_str(), F_OK) == 0) rivals += rival + '\n';
    }
  }
  return rivals;
}

// An entry is the paths of the inputs, an empty line, this seal, and the PTX.
std::string seal_of(std::string_view key, const Paths& searched, const Compiled& compiled) {
  std::string digests = std::string(key) + content_hash(compiled.ptx);
  for (const std::filesystem::path& input : compiled.inputs) {
    const std::optional<std::string> contents = contents_of(input);
    digests += contents ? content_hash(*contents) : "missing";
    digests += rivals_of(input, searched);
  }
  return content_hash(digests);
}

}  // namespace

std::string fingerprint_of(const Paths& files) {
  std::string fingerprint;
  for (const std::filesystem::path& file : files) {
    struct stat status{};
    stat(file.c_str(), &status);
    fingerprint += fmt::format("{} {}.{};", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  }
  return fingerprint;
}

std::optional<Compiled> find_cached(std::string_view key, const Paths& searched) {
  const auto path = entry_path(key);
  if (!path) return std::nullopt;
  std::istringstream entry(contents_of(*path).value_or(""));
  Compiled compiled;
  std::string line;
  while (std::getline(entry, line) && !line.empty()) compiled.inputs.emplace_back(line);
  if (!std::getline(entry, line) || !std::getline(entry, compiled.ptx, '\0')) return std::nullopt;
  return line == seal_of(key, searched, compiled) ? std::optional(std::move(compiled)) : std::nullopt;
}

void store_cached(std::string_view key, const Paths& searched, const Compiled& compiled) try {
  const auto path = entry_path(key);
  if (!path) return;
  make_folder(path->parent_path());
  std::string entry;
  for (const std::filesystem::path& input : compiled.inputs) entry += input.native() + '\n';
  write_file(*path, entry + '\n' + seal_of(key, searched, compiled) + '\n' + compiled.ptx);
} catch (const BadInput&) {
  return;  // The next run compiles again.
}

}  // namespace tile_verify::compile
