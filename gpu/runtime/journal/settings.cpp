#include "runtime/settings.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <strings.h>

#include <charconv>
#include <cstdlib>

namespace tile_verify::runtime {
namespace {

constexpr const char* kGpuVariable = "TILE_VERIFY_GPU";
constexpr const char* kMultiprocessorsVariable = "TILE_VERIFY_MULTIPROCESSORS";
constexpr const char* kStepLimitVariable = "TILE_VERIFY_STEP_LIMIT";
constexpr const char* kThreadsVariable = "TILE_VERIFY_THREADS";
constexpr const char* kJournalVariable = "TILE_VERIFY_JOURNAL";

std::string_view variable(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? "" : text;
}

std::optional<std::uint64_t> count_in(const char* name, std::uint64_t most) {
  const std::string_view text = variable(name);
  if (text.empty()) return std::nullopt;
  std::uint64_t count = 0;
  if (std::from_chars(text.begin(), text.end(), count).ptr != text.end() || count < 1 || count > most) {
    throw BadInput(fmt::format("{}: '{}' is no whole number from 1 to {}", name, text, most));
  }
  return count;
}

}  // namespace

const simulator::Gpu& gpu_named(std::string_view name) {
  std::string choices;
  for (const simulator::Gpu& gpu : simulator::known_gpus()) {
    const std::string number = std::to_string(gpu.architecture);
    for (const std::string& spelling :
         {number, "sm_" + number, "sm_" + number + "a", "sm_" + number + "f", std::string(gpu.card)}) {
      if (strcasecmp(spelling.c_str(), std::string(name).c_str()) == 0) return gpu;
    }
    choices += fmt::format("{}sm_{} ({})", choices.empty() ? "" : ", ", number, gpu.card);
  }
  throw BadInput(fmt::format("there is no GPU '{}'; choose one of {}", name, choices));
}

Settings Settings::from_environment() {
  Settings settings{.step_limit = count_in(kStepLimitVariable, ~std::uint64_t{0}),
                    .threads = count_in(kThreadsVariable, kMostHostThreads),
                    .journal = variable(kJournalVariable)};
  if (const std::string_view name = variable(kGpuVariable); !name.empty()) settings.gpu = gpu_named(name);
  settings.multiprocessors =
      count_in(kMultiprocessorsVariable, kMostMultiprocessors).value_or(settings.multiprocessors);
  return settings;
}

std::map<std::string, std::string> Settings::environment() const {
  return {{kGpuVariable, fmt::format("sm_{}", gpu.architecture)},
          {kMultiprocessorsVariable, std::to_string(multiprocessors)},
          {kStepLimitVariable, step_limit ? std::to_string(*step_limit) : ""},
          {kThreadsVariable, threads ? std::to_string(*threads) : ""},
          {kJournalVariable, journal}};
}

}  // namespace tile_verify::runtime
