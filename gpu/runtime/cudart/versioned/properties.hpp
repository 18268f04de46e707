// cudaDeviceProp as CUDA 12 and CUDA 13 lay it out. A toolkit's header has only its own, which is held to this below.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace tile_verify::runtime {

// A field that CUDA 13 dropped is an array of one element, or of none.
template <int kMajor>
struct DeviceProperties {
  static constexpr int kIn12 = kMajor == 12 ? 1 : 0;

  char name[256];
  char uuid[16];
  char luid[8];
  unsigned luid_node_mask;
  size_t memory_bytes;
  size_t shared_bytes_per_block;
  int registers_per_block;
  int warp_size;
  size_t most_pitch;
  int threads_per_block;
  int block[3];
  int grid[3];
  int clock_rate[kIn12];
  size_t constant_bytes;
  int major;
  int minor;
  size_t texture_alignment;
  size_t texture_pitch_alignment;
  int overlap[kIn12];
  int multiprocessors;
  int timeout[kIn12];
  int integrated;
  int maps_host_memory;
  int compute_mode[kIn12];
  int texture_and_surface_limits[39 + kIn12];
  size_t surface_alignment;
  int concurrent_kernels;
  int ecc;
  int pci_bus;
  int pci_device;
  int pci_domain;
  int tcc;
  int async_engines;
  int unified_addressing;
  int memory_clock_rate[kIn12];
  int bus_bits;
  int l2_bytes;
  int persisting_l2_bytes;
  int threads_per_multiprocessor;
  int stream_priorities;
  int global_l1;
  int local_l1;
  size_t shared_bytes_per_multiprocessor;
  int registers_per_multiprocessor;
  int managed_memory;
  int multi_gpu_and_host_atomics[3 + kIn12];
  int pageable_access;
  int concurrent_managed_access;
  int preemption;
  int host_pointer_for_registered;
  int cooperative_launch;
  int cooperative_multi_device[kIn12];
  size_t shared_bytes_with_opt_in;
  int host_page_tables_and_direct_access[2];
  int blocks_per_multiprocessor;
  int access_policy_window;
  size_t reserved_shared_bytes;
  int host_register;
  int sparse_arrays;
  int read_only_host_register;
  int timeline_semaphores;
  int memory_pools;
  int rdma_and_sharing[6];
  int cluster_launch;
  int rest[64];
};

using ToolkitProperties = DeviceProperties<CUDART_VERSION / 1000>;
static_assert(sizeof(ToolkitProperties) == sizeof(cudaDeviceProp));
static_assert(offsetof(ToolkitProperties, multiprocessors) == offsetof(cudaDeviceProp, multiProcessorCount));
static_assert(offsetof(ToolkitProperties, l2_bytes) == offsetof(cudaDeviceProp, l2CacheSize));
static_assert(offsetof(ToolkitProperties, cooperative_launch) == offsetof(cudaDeviceProp, cooperativeLaunch));
static_assert(offsetof(ToolkitProperties, cluster_launch) == offsetof(cudaDeviceProp, clusterLaunch));

}  // namespace tile_verify::runtime
