// The built-in kernels, and what each is passed. The host and nvcc lay these structs out alike.
#pragma once

#include "kernels/schedule.hpp"

namespace tile_verify::kernels {

// The first five take their plan at run time; their number is the bits of an offset.
enum class KernelId : std::uint8_t {
  Read32,
  Read64,
  Staged32,
  Staged64,
  Bulk64,
  PagedFp8,
  PagedFp8Unpinned,
  Int4,
  Nvfp4
};

constexpr bool is_tuned(KernelId kernel) { return kernel >= KernelId::PagedFp8; }
constexpr bool is_staged(KernelId kernel) { return kernel >= KernelId::Staged32 && kernel <= KernelId::Bulk64; }

template <int kBuffers>
struct Pointers {
  device::GlobalMemory<kBuffers> inputs;
  void* output;
  std::uint32_t* trace;
  std::uint32_t trace_capacity;  // In records; 0 if no trace is kept.
};

struct RunTimeParameters {
  device::Plan plan;
  Schedule schedule;
  Pointers<device::detail::kMaxBuffers> pointers;
};

static_assert(sizeof(RunTimeParameters) <= 32764, "CUDA passes a kernel no more");

struct TunedParameters {
  device::Sizes sizes;
  Pointers<4> pointers;
};

}  // namespace tile_verify::kernels
