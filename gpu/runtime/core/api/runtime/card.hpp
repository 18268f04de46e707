// What the simulated GPU says of itself.
#pragma once

#include <array>
#include <string>

#include "simulator/gpu.hpp"

namespace tile_verify::runtime {

inline constexpr int kDriverVersion = 13000;
inline constexpr std::uint32_t kDefaultSharedBytes = 48 << 10;  // Of one block, unless its kernel opts in to more.
inline constexpr int kHighestStreamPriority = -5;
inline constexpr std::string_view kUuid = "tile-verify-gpu0";
inline constexpr const char* kPciBusId = "0000:01:00.0";

std::string device_name(const simulator::Gpu& gpu);
std::uint64_t memory_bytes(const simulator::Gpu& gpu);
// `which` is a cudaDeviceAttr or a CUdevice_attribute, which have the same numbers. Throws CannotRun for one unknown.
int attribute(const simulator::Gpu& gpu, int which);

}  // namespace tile_verify::runtime
