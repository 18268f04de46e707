#include "options.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <charconv>
#include <cstdlib>

namespace tile_verify::cuda {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Options Options::from_environment() {
  Options options{.worker = std::string(variable("TILE_VERIFY_CUDA_WORKER"))};
  const std::string_view text = variable("TILE_VERIFY_CUDA_SECONDS");
  if (text.empty()) return options;
  double seconds = 0;
  if (std::from_chars(text.begin(), text.end(), seconds).ptr != text.end() || !(seconds > 0)) {
    throw BadInput(fmt::format("TILE_VERIFY_CUDA_SECONDS is \"{}\", and must be a number above 0", text));
  }
  options.time_limit = std::chrono::duration<double>(seconds);
  return options;
}

}  // namespace tile_verify::cuda
