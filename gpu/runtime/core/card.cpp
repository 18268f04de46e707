#include "runtime/card.hpp"

#include <cuda.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "runtime/status.hpp"

namespace tile_verify::runtime {
namespace {

// From each card's data sheet. No launch depends on these, but programs choose their kernels by them.
struct DataSheet {
  int architecture;
  int memory_gib;
  int l2_mib;
  int clock_mhz;
  int memory_clock_mhz;
  int bus_bits;
};

const DataSheet& data_sheet(const simulator::Gpu& gpu) {
  static constexpr DataSheet kSheets[] = {{75, 16, 4, 1590, 5001, 256},   {80, 80, 40, 1410, 1593, 5120},
                                          {86, 24, 6, 1695, 6251, 384},   {89, 48, 96, 2520, 9001, 384},
                                          {90, 80, 50, 1980, 2619, 5120}, {100, 180, 126, 1965, 3996, 7680},
                                          {120, 32, 96, 2407, 14001, 512}};
  const auto* sheet = std::ranges::find(kSheets, gpu.architecture, &DataSheet::architecture);
  if (sheet == std::end(kSheets)) throw CannotRun(fmt::format("the runtime does not know the {}", gpu.card));
  return *sheet;
}

std::optional<std::uint32_t> limit(const simulator::Gpu& gpu, int which) {
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return 0x7FFF'FFFF;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 65535;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT: return 32;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
    case CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT: return 512;
    case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: return 65536;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return kDefaultSharedBytes;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return gpu.most_shared_bytes();
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return gpu.shared_bytes_per_multiprocessor;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK: return gpu.reserved_shared_bytes;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return gpu.multiprocessors;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return gpu.threads_per_multiprocessor;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return gpu.blocks_per_multiprocessor;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return gpu.architecture / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return gpu.architecture % 10;
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH: return gpu.architecture >= 90;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return data_sheet(gpu).l2_mib << 20;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return data_sheet(gpu).clock_mhz * 1000;
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: return data_sheet(gpu).memory_clock_mhz * 1000;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: return data_sheet(gpu).bus_bits;
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT: return 2;
    case CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT:
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return 1;
    default: return std::nullopt;
  }
}

constexpr std::array kOffered{CU_DEVICE_ATTRIBUTE_GPU_OVERLAP,
                              CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY,
                              CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS,
                              CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING,
                              CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED,
                              CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED,
                              CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED,
                              CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY,
                              CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
                              CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED,
                              CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM,
                              CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH,
                              CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED,
                              CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED,
                              CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
                              CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED};

}  // namespace

std::string device_name(const simulator::Gpu& gpu) { return fmt::format("NVIDIA {} (simulated, NOT A GPU)", gpu.card); }

std::uint64_t memory_bytes(const simulator::Gpu& gpu) { return std::uint64_t{1 << 30} * data_sheet(gpu).memory_gib; }

// Whatever else the header lists, such as textures or peers, this GPU lacks.
int attribute(const simulator::Gpu& gpu, int which) {
  require(which > 0);
  if (which >= CU_DEVICE_ATTRIBUTE_MAX)
    throw CannotRun(fmt::format("the device attribute {} is not implemented", which));
  return static_cast<int>(limit(gpu, which).value_or(std::ranges::count(kOffered, which)));
}

}  // namespace tile_verify::runtime
