#include "compile/nvcc.hpp"

#include "nvcc_inputs.hpp"
#include "support/filesystem.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>
#include <tile_verify/result.hpp>

#include <algorithm>
#include <utility>

namespace tile_verify::compile {
namespace {

namespace fs = std::filesystem;

bool names_a_target(std::string_view flag) {
  const std::string_view name = flag.substr(0, flag.find('='));
  return name == "-arch" || name == "--gpu-architecture" || name == "-gencode" || name == "--generate-code";
}

std::string cache_key(const fs::path& nvcc, const std::vector<std::string>& command) {
  std::string key = nvcc.native() + fingerprint_of({nvcc});
  for (const std::string& word : command) key += word + '\0';
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH"}) {
    key += environment(name) + '\0';
  }
  return key;
}

// nvcc passes paths on to its own shell between double quotes, where these characters still act.
void check_path(const std::string& path) {
  if (const std::size_t at = path.find_first_of("$`\"\\\n"); at != std::string::npos) {
    throw BadInput(fmt::format("{}: nvcc cannot take a path with the character {} in it", path, path[at]));
  }
}

std::vector<std::string> options_from_environment() {
  return words_in(environment("NVCC_PREPEND_FLAGS") + ' ' + environment("NVCC_APPEND_FLAGS"));
}

// nvcc splits a folder at a comma, and puts a backslash before an apostrophe however it is quoted. So such a folder is
// given by a link, and takes its own name again in what nvcc writes.
class FolderLinks {
 public:
  FolderLinks(std::vector<std::string>& folders, const TemporaryFolder& scratch) {
    for (std::string& folder : folders) {
      if (folder.find_first_of(",'") == std::string::npos) continue;
      const std::string link = scratch / fmt::format("include-{}-link", links_.size());
      fs::create_directory_symlink(fs::absolute(folder), link);
      links_.emplace_back(link, std::exchange(folder, link));
    }
  }

  std::string undone(std::string text) const {
    for (const auto& [link, folder] : links_) text = replace_all(std::move(text), link, folder);
    return text;
  }

 private:
  std::vector<std::pair<std::string, std::string>> links_;
};

Compiled run_nvcc(const fs::path& nvcc, UserKernel kernel) {
  const TemporaryFolder scratch;
  const FolderLinks links(kernel.include_folders, scratch);
  const fs::path folder = fs::path(kernel.path).parent_path();
  std::vector<std::string> command = nvcc_arguments(kernel);
  command.insert(command.begin(), nvcc);
  command.insert(command.end(), {"-o", scratch / "ptx", "-MD", "-MT", "ptx", "-MF", scratch / "inputs"});
  const bool succeeded = run_program(command, folder, scratch / "log");
  std::optional<std::string> ptx = contents_of(scratch / "ptx");
  if (!succeeded || !ptx) {
    std::string log = links.undone(contents_of(scratch / "log").value_or(""));
    log.erase(log.find_last_not_of('\n') + 1);
    throw BadInput(fmt::format("{}: nvcc failed:\n{}", kernel.path, log));
  }
  return {std::move(*ptx), inputs_in(links.undone(contents_of(scratch / "inputs").value_or("")), folder)};
}

}  // namespace

fs::path find_nvcc() {
  if (const std::string chosen = environment("CUDACXX"); !chosen.empty()) {
    if (const auto found = find_program(chosen)) return *found;
    throw BackendUnavailable(fmt::format("CUDACXX is {}, and there is no such program", chosen));
  }
  if (const auto found = find_program("nvcc")) return *found;
  if (const auto found = find_program(TILE_VERIFY_NVCC)) return *found;
  throw BackendUnavailable(
      "compiling a kernel needs nvcc: put it on the PATH, name it in CUDACXX, or give the kernel as \"ptx\"");
}

std::vector<std::string> nvcc_arguments(const UserKernel& kernel) {
  std::vector<std::string> arguments{"-ptx", "-lineinfo", "-x", "cu"};
  if (!kernel.arch.empty() || std::ranges::none_of(kernel.flags, names_a_target)) {
    arguments.push_back("-arch=" + (kernel.arch.empty() ? "sm_80" : kernel.arch));
  }
  for (const std::string& folder : kernel.include_folders) {
    check_path(folder);
    arguments.push_back("-I" + folder);
  }
  arguments.insert(arguments.end(), kernel.flags.begin(), kernel.flags.end());
  check_path(kernel.path);
  arguments.push_back(kernel.path);
  return arguments;
}

Compiled compile_to_ptx(const fs::path& nvcc, const UserKernel& kernel) {
  const fs::path folder = fs::path(kernel.path).parent_path();
  std::vector<std::string> words = nvcc_arguments(kernel);
  std::ranges::copy(options_from_environment(), std::back_inserter(words));
  const std::string key = cache_key(nvcc, words);
  Paths searched = include_folders_in(words, folder);
  searched.insert(searched.end(), kernel.include_folders.begin(), kernel.include_folders.end());
  searched.push_back(folder);
  if (std::optional<Compiled> cached = find_cached(key, searched)) return std::move(*cached);

  const fs::file_time_type started = fs::file_time_type::clock::now();
  Compiled compiled = run_nvcc(nvcc, kernel);
  if (compiled.inputs.empty()) return compiled;
  std::ranges::copy(options_files_in(words, folder), std::back_inserter(compiled.inputs));
  // A file that was saved meanwhile may not be what nvcc read.
  const auto is_settled = [&](const fs::path& input) {
    std::error_code error;
    return fs::last_write_time(input, error) < started && !error;
  };
  if (std::ranges::all_of(compiled.inputs, is_settled)) store_cached(key, searched, compiled);
  return compiled;
}

}  // namespace tile_verify::compile
