// What the backend asks of its worker. Every answer starts with a text: empty, or why the rest does not follow.
//
//   request   with                                                        answer
//   (start)                                                               the device's name, DeviceFacts
//   Load      PTX, entry                                                  KernelHandle
//   Reserve   Footprint                                                   Bases
//   Run       granules, Extents, image, count, and for each launch its    the error that ruined the context, or an
//   empty
//             LaunchHeader, parameter offsets and parameters              text, each launch's refusal and the image
#pragma once

#include <array>
#include <cstdint>

namespace tile_verify::cuda {

enum class Request : std::uint8_t { Load, Reserve, Run };

struct DeviceFacts {
  int architecture = 0;    // 90 for sm_90.
  int driver_version = 0;  // 13000 for CUDA 13.0.
  std::uint64_t memory_bytes = 0;
  std::uint64_t granule_bytes = 0;  // The least that can be mapped; 0 where the device cannot map.
};

enum class KernelHandle : std::uint32_t {};

// The memory that a run needs.
struct Footprint {
  std::uint64_t arena_bytes = 0;   // Device memory, in one piece.
  std::uint64_t sparse_bytes = 0;  // Addresses, a whole number of granules.
  std::uint64_t granules = 0;      // Those of them that are mapped.
  std::uint64_t image_bytes = 0;   // All that is copied to the device, and back.
};

// The worker starts with this much, so that a campaign's runs allocate nothing more.
inline constexpr std::uint64_t kUsualImageBytes = std::uint64_t{32} << 20;

struct Bases {
  std::uint64_t arena = 0;
  std::uint64_t sparse = 0;
};

// An image is its extents' bytes, one after another.
struct Extent {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
};

struct LaunchHeader {
  KernelHandle kernel{};
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint32_t shared_bytes = 0;
  std::uint32_t cooperative = 0;  // 0 or 1: a bool would leave padding.
};

}  // namespace tile_verify::cuda
