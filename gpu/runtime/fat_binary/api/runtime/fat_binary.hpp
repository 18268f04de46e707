// The container in which nvcc embeds a file's PTX and machine code. Its layout is observed, not documented.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tile_verify::runtime {

inline constexpr std::size_t kFatHeaderBytes = 16;
inline constexpr std::size_t kMostImages = 4096;
inline constexpr std::uint64_t kMostPtxBytes = 256 << 20;

// Which GPUs can take an image: all from its own on, those of its family (sm_100f), or its own alone (sm_90a).
enum class Reach : std::uint8_t { Newer, Family, Exact };
enum class Packing : std::uint8_t { Plain, Lz4, Zstd };

struct Target {
  int architecture = 0;
  Reach reach = Reach::Newer;

  static Target named(std::string_view name);  // Such as "sm_90a". Throws BadInput.
  std::string name() const;
  bool runs_on(int gpu_architecture) const;
};

struct Image {
  bool is_ptx = false;  // Otherwise it is machine code.
  Target target;
  Packing packing = Packing::Plain;
  std::span<const std::uint8_t> stored;
  std::uint64_t plain_size = 0;
};

// These throw BadInput for a damaged fat binary, or one past a limit.
bool starts_fat_binary(const void* start);                                             // It reads up to a first NUL.
std::uint64_t fat_binary_size(std::span<const std::uint8_t, kFatHeaderBytes> header);  // With that header.
std::vector<Image> images_in(std::span<const std::uint8_t> fat_binary);
std::string text_of(const Image& image);

// The PTX that a driver would compile for this GPU, or null.
const Image* best_ptx(std::span<const Image> images, int gpu_architecture);

}  // namespace tile_verify::runtime
