#include "gpu_memory.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <functional>
#include <utility>

namespace tile_verify {
namespace {

constexpr Index kChunkBytes = 16 << 20;

void must(cudaError_t status) {
  if (status != cudaSuccess)
    throw BackendUnavailable(std::string("the GPU cannot run this case: ") + cudaGetErrorString(status));
}

// A buffer may be far larger than the host's memory.
void for_each_chunk(const Buffer& contents, const std::function<void(Index offset, const Bytes& bytes)>& visit) {
  Bytes bytes;
  for (Index offset = 0; offset < contents.size(); offset += kChunkBytes) {
    bytes.resize(std::min(kChunkBytes, contents.size() - offset));
    contents.read(offset, bytes);
    visit(offset, bytes);
  }
}

}  // namespace

void* GpuMemory::place(const Buffer& contents) {
  void* start = nullptr;
  must(cudaMalloc(&start, contents.size()));
  for_each_chunk(contents, [&](Index offset, const Bytes& bytes) {
    must(cudaMemcpy(static_cast<char*>(start) + offset, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
  });
  must(cudaDeviceSynchronize());  // The launcher's stream need not wait for a copy.
  return start;
}

void GpuMemory::wait() {
  const cudaError_t refused = cudaGetLastError();
  const cudaError_t ended = cudaDeviceSynchronize();
  if (const cudaError_t error = ended != cudaSuccess ? ended : refused; error != cudaSuccess) {
    events_.add(runtime::ProgramFault{{.kind = FaultKind::DeviceError, .detail = cudaGetErrorName(error)}});
  }
}

std::vector<Patch> GpuMemory::changes(void* start, const Buffer& contents) {
  std::vector<Patch> pieces;
  if (!events_.faults.empty()) return pieces;  // The context may be ruined.
  for_each_chunk(contents, [&](Index offset, const Bytes& before) {
    Bytes after(before.size());
    must(cudaMemcpy(after.data(), static_cast<char*>(start) + offset, after.size(), cudaMemcpyDeviceToHost));
    if (after != before) pieces.push_back({offset, std::move(after)});
  });
  return pieces;
}

void GpuMemory::release(void* start) noexcept { cudaFree(start); }

runtime::Tally GpuMemory::take_events() { return std::exchange(events_, {}); }

}  // namespace tile_verify
