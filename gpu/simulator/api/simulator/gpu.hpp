// The limits of a card that decide whether a launch starts, and how many of its blocks run at once.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace tile_verify::simulator {

struct Gpu {
  std::string_view card;
  int architecture = 0;  // 80 for sm_80.
  std::uint32_t multiprocessors = 0;
  std::uint32_t threads_per_multiprocessor = 0;
  std::uint32_t blocks_per_multiprocessor = 0;
  std::uint32_t shared_bytes_per_multiprocessor = 0;
  std::uint32_t reserved_shared_bytes = 0;  // What the driver keeps of that, for each block.

  std::uint32_t most_shared_bytes() const { return shared_bytes_per_multiprocessor - reserved_shared_bytes; }
  // Of one multiprocessor. Registers may lower it on a card, and PTX does not say how many a kernel needs.
  std::uint32_t resident_blocks(std::uint32_t threads, std::uint32_t shared_bytes) const;
};

std::span<const Gpu> known_gpus();  // By rising architecture.

// The oldest card that runs PTX of this target, such as "sm_80", and gives a block this much shared memory.
const Gpu& gpu_for(std::string_view target, std::uint64_t shared_bytes = 0);

}  // namespace tile_verify::simulator
