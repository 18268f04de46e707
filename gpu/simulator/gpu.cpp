#include "simulator/gpu.hpp"

#include <algorithm>
#include <charconv>

namespace tile_verify::simulator {

// From the CUDA Programming Guide's table of compute capabilities, and each card's data sheet.
std::span<const Gpu> known_gpus() {
  static constexpr Gpu kGpus[] = {{"T4", 75, 40, 1024, 16, 64 << 10, 0},
                                  {"A100", 80, 108, 2048, 32, 164 << 10, 1024},
                                  {"A10", 86, 72, 1536, 16, 100 << 10, 1024},
                                  {"L40S", 89, 142, 1536, 24, 100 << 10, 1024},
                                  {"H100", 90, 132, 2048, 32, 228 << 10, 1024},
                                  {"B200", 100, 148, 2048, 32, 228 << 10, 1024},
                                  {"RTX 5090", 120, 170, 1536, 24, 100 << 10, 1024}};
  return kGpus;
}

const Gpu& gpu_for(std::string_view target, std::uint64_t shared_bytes) {
  int architecture = 0;
  const std::string_view digits = target.substr(target.find('_') + 1);
  std::from_chars(digits.data(), digits.data() + digits.size(), architecture);
  const std::span<const Gpu> gpus = known_gpus();
  const auto oldest = std::ranges::lower_bound(gpus.first(gpus.size() - 1), architecture, {}, &Gpu::architecture);
  const auto roomy =
      std::find_if(oldest, gpus.end(), [&](const Gpu& gpu) { return gpu.most_shared_bytes() >= shared_bytes; });
  return roomy == gpus.end() ? *oldest : *roomy;
}

std::uint32_t Gpu::resident_blocks(std::uint32_t threads, std::uint32_t shared_bytes) const {
  const std::uint32_t warps = std::max((threads + 31) / 32, 1U);
  const std::uint32_t room = std::max(shared_bytes + reserved_shared_bytes, 1U);
  return std::min(
      {blocks_per_multiprocessor, threads_per_multiprocessor / 32 / warps, shared_bytes_per_multiprocessor / room});
}

}  // namespace tile_verify::simulator
