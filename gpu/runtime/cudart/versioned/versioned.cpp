// The calls whose names or arguments differ between libcudart.so.12 and .13. It is compiled for each RUNTIME_MAJOR.
// They are declared under names of our own, since a toolkit's header knows one version's only.
#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstring>

#include "call.hpp"
#include "properties.hpp"

namespace tile_verify::runtime {
namespace {

using Properties = DeviceProperties<RUNTIME_MAJOR>;

void describe_limits(const simulator::Gpu& gpu, Properties& p) {
  const auto get = [&](CUdevice_attribute which) { return attribute(gpu, which); };
  p.memory_bytes = memory_bytes(gpu);
  p.major = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  p.minor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  p.multiprocessors = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  p.warp_size = get(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  p.threads_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  p.threads_per_multiprocessor = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  p.blocks_per_multiprocessor = get(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR);
  for (int axis = 0; axis < 3; ++axis) {
    p.block[axis] = attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis);
    p.grid[axis] = attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis);
  }
  p.registers_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
  p.registers_per_multiprocessor = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
  p.shared_bytes_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  p.shared_bytes_with_opt_in = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  p.shared_bytes_per_multiprocessor = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  p.reserved_shared_bytes = get(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
  p.constant_bytes = get(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY);
  p.most_pitch = get(CU_DEVICE_ATTRIBUTE_MAX_PITCH);
  p.texture_alignment = get(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
  p.texture_pitch_alignment = get(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT);
  p.surface_alignment = get(CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT);
  p.l2_bytes = get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  p.bus_bits = get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
  p.async_engines = get(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT);
  p.pci_bus = get(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
#if RUNTIME_MAJOR == 12
  p.clock_rate[0] = get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  p.memory_clock_rate[0] = get(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  p.overlap[0] = get(CU_DEVICE_ATTRIBUTE_GPU_OVERLAP);
#endif
}

void describe_features(const simulator::Gpu& gpu, Properties& p) {
  const auto get = [&](CUdevice_attribute which) { return attribute(gpu, which); };
  p.maps_host_memory = get(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY);
  p.concurrent_kernels = get(CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS);
  p.unified_addressing = get(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING);
  p.stream_priorities = get(CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED);
  p.global_l1 = get(CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED);
  p.local_l1 = get(CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED);
  p.managed_memory = get(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY);
  p.concurrent_managed_access = get(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
  p.preemption = get(CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED);
  p.host_pointer_for_registered = get(CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM);
  p.cooperative_launch = get(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH);
  p.host_register = get(CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED);
  p.read_only_host_register = get(CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED);
  p.memory_pools = get(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
  p.cluster_launch = get(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH);
}

// Where managed memory lies decides only speed.
cudaError_t advise(const void* start, const char* name) {
  return call([&](Device& device) { require(device.memory.kind_at(address_of(start)) == MemoryKind::Managed); }, name);
}

cudaError_t capture_info(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                         bool wants_graph) {
  const auto body = [&](Device& device) {
    at(status) = Graphs::status(device.streams[stream]);
    if (*status != cudaStreamCaptureStatusActive) return;
    if (wants_graph) throw CannotRun("a graph cannot be looked at during its capture");
    if (id != nullptr) *id = device.streams[stream].point.capture.lock()->id;
  };
  return call(body, "cudaStreamGetCaptureInfo");
}

cudaError_t entry_point(const char* symbol, void** function, unsigned version, unsigned long long flags, int* found) {
  using Find = CUresult(const char*, void**, int, cuuint64_t, int*);
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  auto* find = driver == nullptr ? nullptr : reinterpret_cast<Find*>(dlsym(driver, "cuGetProcAddress_v2"));
  if (find == nullptr) return cudaErrorInsufficientDriver;
  return static_cast<cudaError_t>(find(symbol, function, static_cast<int>(version), flags, found));
}

constexpr int kVersion = RUNTIME_MAJOR == 12 ? 12090 : 13000;

}  // namespace

#define EXPORTED_AS(symbol, function, ...)           \
  cudaError_t function(__VA_ARGS__) __asm__(symbol); \
  cudaError_t function(__VA_ARGS__)

#if RUNTIME_MAJOR == 12
#define SECOND_IN_12 "_v2"
#else
#define SECOND_IN_12 ""
#endif

EXPORTED_AS("cudaRuntimeGetVersion", get_version, int* version) {
  return call([&](Device&) { at(version) = kVersion; });
}

EXPORTED_AS("cudaGetDeviceProperties" SECOND_IN_12, get_properties, Properties* properties, int ordinal) {
  const auto body = [&](Device& device) {
    require_device(ordinal);
    std::memset(&at(properties), 0, sizeof(Properties));
    std::snprintf(properties->name, sizeof properties->name, "%s", device_name(device.gpu).c_str());
    kUuid.copy(properties->uuid, sizeof properties->uuid);
    describe_limits(device.gpu, *properties);
    describe_features(device.gpu, *properties);
  };
  return call(body, "cudaGetDeviceProperties");
}

// Their other arguments differ between the versions, and are not needed.
EXPORTED_AS("cudaMemAdvise", advise_memory, const void* start) { return advise(start, "cudaMemAdvise"); }
EXPORTED_AS("cudaMemPrefetchAsync", prefetch, const void* start) { return advise(start, "cudaMemPrefetchAsync"); }
EXPORTED_AS("cudaMemPrefetchAsync_ptsz", prefetch_twin, const void* start) { return prefetch(start); }

EXPORTED_AS("cudaStreamGetCaptureInfo" SECOND_IN_12, get_capture_info, cudaStream_t stream,
            cudaStreamCaptureStatus* status, unsigned long long* id, const void* graph, const void* dependencies) {
  return capture_info(stream, status, id, graph != nullptr || dependencies != nullptr);
}

EXPORTED_AS("cudaStreamGetCaptureInfo" SECOND_IN_12 "_ptsz", get_capture_info_twin, cudaStream_t stream,
            cudaStreamCaptureStatus* status, unsigned long long* id, const void* graph, const void* dependencies) {
  return get_capture_info(stream != nullptr ? stream : cudaStreamPerThread, status, id, graph, dependencies);
}

EXPORTED_AS("cudaGetDriverEntryPoint", get_entry_point, const char* symbol, void** function, unsigned long long flags,
            int* found) {
  return entry_point(symbol, function, kVersion, flags, found);
}

EXPORTED_AS("cudaGetDriverEntryPointByVersion", get_entry_point_of_version, const char* symbol, void** function,
            unsigned version, unsigned long long flags, int* found) {
  return entry_point(symbol, function, version, flags, found);
}

}  // namespace tile_verify::runtime
