// What the runtime is told, through the environment, so that child processes are told the same.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "simulator/gpu.hpp"

namespace tile_verify::runtime {

inline constexpr std::uint32_t kMostMultiprocessors = 1024;
inline constexpr int kMostHostThreads = 1024;

// By architecture ("sm_90", "sm_90a" or "90") or by name ("H100"). Throws BadInput, with the choices.
const simulator::Gpu& gpu_named(std::string_view name);

struct Settings {
  simulator::Gpu gpu = gpu_named("sm_80");
  std::uint32_t multiprocessors = 4;  // Programs size their grids by it, and so their time.
  std::optional<std::uint64_t> step_limit;
  std::optional<int> threads;     // Of the host, for one launch. By default, one for each core.
  std::filesystem::path journal;  // Empty: events stay in the process.

  static Settings from_environment();  // Throws BadInput.
  std::map<std::string, std::string> environment() const;
};

}  // namespace tile_verify::runtime
