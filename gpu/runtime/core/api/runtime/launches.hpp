// Launching kernels, and what a program may ask or set of one.
#pragma once

#include "runtime/device.hpp"

namespace tile_verify::runtime {

struct LaunchRequest {
  const void* function = nullptr;  // Its host stub or its handle.
  ptx::Dim3 grid{};
  ptx::Dim3 block{};
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
  void** arguments = nullptr;                           // A pointer to each,
  std::optional<std::span<const std::uint8_t>> packed;  // or all of them as the kernel takes them.
  bool cooperative = false;
  std::span<const cudaLaunchAttribute> attributes;
};

void launch(Device& device, const LaunchRequest& request);

// For a library's call that stands for a kernel.
void launch_work(Device& device, const std::string& name, cudaStream_t stream, Work work);

// `which` is a CUfunction_attribute, whose numbers cudaFuncAttribute shares.
int function_attribute(Device& device, const void* function, int which);
void set_function_attribute(Device& device, const void* function, int which, int value);
int resident_blocks(Device& device, const void* function, int threads, std::size_t dynamic_shared_bytes);
int resident_clusters(Device& device, const void* function, const cudaLaunchConfig_t& launch);  // On the whole GPU.

}  // namespace tile_verify::runtime
