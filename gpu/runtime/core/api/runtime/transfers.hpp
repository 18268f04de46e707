// Copies, sets, allocations and callbacks, each with the waits that CUDA promises for it and no others.
#pragma once

#include "runtime/device.hpp"

namespace tile_verify::runtime {

// Whether the call is one of those named Async.
enum class Timing : std::uint8_t { Blocking, Async };

struct Extent {
  std::uint64_t width = 0;  // In bytes.
  std::uint64_t height = 1;
  std::uint64_t depth = 1;
};

struct Rows {
  Address start = 0;
  std::uint64_t pitch = 0;        // From one row to the next.
  std::uint64_t slice_pitch = 0;  // From one slice to the next.
};

struct Copy {
  Rows to;
  Rows from;
  Extent extent;
  cudaMemcpyKind kind = cudaMemcpyDefault;
};

void copy(Device& device, Copy copy, cudaStream_t stream, Timing timing);
void fill(Device& device, Rows rows, Extent extent, const Bytes& pattern, cudaStream_t stream, Timing timing);

Address allocate(Device& device, MemoryKind kind, std::uint64_t size, unsigned flags = 0);
std::uint64_t pitch_for(std::uint64_t width);
Address allocate_rows(Device& device, Extent extent);  // At that pitch.
void release(Device& device, Address start, std::initializer_list<MemoryKind> kinds);
Address allocate_async(Device& device, std::uint64_t size, cudaStream_t stream);
void release_async(Device& device, Address start, cudaStream_t stream);
const Memory::Block& pinned_block(const Device& device, const void* host);

void call_back(Device& device, cudaStream_t stream, std::function<void()> program_code);

}  // namespace tile_verify::runtime
