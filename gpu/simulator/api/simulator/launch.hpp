// Runs a decoded kernel on the CPU, over regions of memory at addresses, with every access checked.
#pragma once

#include "ptx/entry.hpp"
#include "simulator/decode/program.hpp"

#include <tile_verify/result.hpp>

#include <functional>

namespace tile_verify::ptx {

// Regions do not overlap, and lie below kFirstWindow. Any other address is stray.
struct Region {
  std::string name;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  const std::uint8_t* bytes = nullptr;
  std::uint8_t* writable = nullptr;  // The same bytes, where the kernel may write.
  const Buffer* sparse = nullptr;    // In place of `bytes`.

  static Region input(std::string name, std::uint64_t address, std::span<const std::uint8_t> bytes);
  static Region input(std::uint64_t address, const Buffer& buffer);
  static Region output(std::string name, std::uint64_t address, std::span<std::uint8_t> bytes);
};

inline constexpr std::uint64_t kDefaultStepLimit = 1 << 24;

struct Launch {
  Shape shape;
  std::vector<std::uint8_t> parameters;
  std::vector<Region> regions;
  std::uint64_t step_limit = kDefaultStepLimit;  // Instructions that the warps of one block may execute.
  bool count_opcodes = false;
  // Told of each piece that is fetched from a sparse buffer, perhaps more than once.
  std::function<void(std::uint64_t address, std::uint64_t bytes)> on_sparse_read;
};

using LoadsByWidth = std::array<std::uint64_t, 6>;  // Of 1, 2, 4, 8, 16 and 32 bytes.

struct Execution {
  std::vector<Fault> faults;
  std::vector<std::string> notes;
  std::uint64_t thread_instructions = 0;  // With those that a guard turned off.
  std::uint64_t warp_instructions = 0;
  std::vector<LoadsByWidth> loads;               // For each region.
  std::map<std::string, std::uint64_t> opcodes;  // Thread-instructions by opcode, where asked for.
};

// Any number of threads may run one program at once. Throws BadInput for a launch that a driver would refuse.
Execution run(const Program& program, const Launch& launch);

}  // namespace tile_verify::ptx
