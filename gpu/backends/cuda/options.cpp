#include "options.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <charconv>

#include "support/process.hpp"

namespace tile_verify::cuda {

Options Options::from_environment() {
  Options options{.worker = environment("TILE_VERIFY_CUDA_WORKER")};
  const std::string text = environment("TILE_VERIFY_CUDA_SECONDS");
  if (text.empty()) return options;
  double seconds = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), seconds).ptr != text.data() + text.size() ||
      !(seconds > 0)) {
    throw BadInput(fmt::format("TILE_VERIFY_CUDA_SECONDS is \"{}\", and must be a number above 0", text));
  }
  options.time_limit = std::chrono::duration<double>(seconds);
  return options;
}

}  // namespace tile_verify::cuda
