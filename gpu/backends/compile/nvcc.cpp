#include "compile/nvcc.hpp"

#include "support/filesystem.hpp"
#include "support/process.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>
#include <tile_verify/result.hpp>

#include <algorithm>
#include <ranges>

namespace tile_verify::compile {
namespace {

namespace fs = std::filesystem;

bool names_a_target(std::string_view flag) {
  const std::string_view name = flag.substr(0, flag.find('='));
  return name == "-arch" || name == "--gpu-architecture" || name == "-gencode" || name == "--generate-code";
}

std::string cache_key(const fs::path& nvcc, const std::vector<std::string>& command) {
  std::string key = fingerprint_of({nvcc});
  for (const std::string& word : command) key += word + '\0';
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH"}) {
    key += environment(name) + '\0';
  }
  return key;
}

// nvcc writes one file a line, as "    name \", with the rule's target before the first.
Paths inputs_in(std::string_view rule, const fs::path& folder) {
  Paths inputs;
  for (const auto line : std::views::split(rule.substr(rule.find(':') + 1), '\n')) {
    std::string name(line.begin(), line.end());
    if (name.ends_with(" \\")) name.resize(name.size() - 2);
    name.erase(0, name.find_first_not_of(' '));
    for (std::size_t at = 0; (at = name.find("\\ ", at)) != std::string::npos;) name.erase(at, 1);
    if (!name.empty()) inputs.push_back(folder / name);
  }
  return inputs;
}

// nvcc passes paths on to its own shell between double quotes, where these characters still act.
void check_path(const std::string& path) {
  if (const std::size_t at = path.find_first_of("$`\"\\\n"); at != std::string::npos) {
    throw BadInput(fmt::format("{}: nvcc cannot take a path with the character {} in it", path, path[at]));
  }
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
  std::vector<std::string> command = nvcc_arguments(kernel);
  command.insert(command.begin(), nvcc);
  const std::string key = cache_key(nvcc, command);
  if (std::optional<Compiled> cached = find_cached(key)) return std::move(*cached);

  const TemporaryFolder scratch;
  const fs::path folder = fs::path(kernel.path).parent_path();
  const fs::file_time_type started = fs::file_time_type::clock::now();
  command.insert(command.end(), {"-o", scratch / "ptx", "-MD", "-MT", "ptx", "-MF", scratch / "inputs"});
  const bool succeeded = run_program(command, folder, scratch / "log");
  std::optional<std::string> ptx = contents_of(scratch / "ptx");
  if (!succeeded || !ptx) {
    std::string log = contents_of(scratch / "log").value_or("");
    log.erase(log.find_last_not_of('\n') + 1);
    throw BadInput(fmt::format("{}: nvcc failed:\n{}", kernel.path, log));
  }
  Compiled compiled{std::move(*ptx), inputs_in(contents_of(scratch / "inputs").value_or(""), folder)};
  // A file that was saved meanwhile may not be what nvcc read.
  const auto is_settled = [&](const fs::path& input) {
    std::error_code error;
    return fs::last_write_time(input, error) < started && !error;
  };
  if (!compiled.inputs.empty() && std::ranges::all_of(compiled.inputs, is_settled)) store_cached(key, compiled);
  return compiled;
}

}  // namespace tile_verify::compile
