// What nvcc's generated code calls to register a file, and what a program asks of a kernel.
#include <cuda.h>

#include <cstdlib>

#include "call.hpp"

using namespace tile_verify::runtime;

namespace {

struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes;
  cudaStream_t stream;
  Configuration* outer;  // An argument of one launch may make another.
};

thread_local Configuration* pushed = nullptr;

// These run before main, and make no context current.
void register_with(CallBody body, const char* name = __builtin_FUNCTION()) { call_device(body, name); }

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  void* module = nullptr;
  register_with([&](Device& device) { module = device.modules.register_fat_binary(wrapper); });
  return static_cast<void**>(module);
}

void __cudaRegisterFatBinaryEnd(void** /*module*/) {}

void __cudaUnregisterFatBinary(void** module) {
  register_with([&](Device& device) { device.modules.unload(static_cast<void*>(module)); });
}

void __cudaRegisterFunction(void** module, const char* host_stub, char* /*device_function*/, const char* name, ...) {
  register_with([&](Device& device) { device.modules.register_function(static_cast<void*>(module), host_stub, name); });
}

void __cudaRegisterVar(void** module, char* host_shadow, char* /*device_address*/, const char* name, ...) {
  register_with(
      [&](Device& device) { device.modules.register_variable(static_cast<void*>(module), host_shadow, name); });
}

// Kernels can use the variable. The host's first use of it calls __cudaInitModule, and must not crash after that.
void __cudaRegisterManagedVar(void** /*module*/, void** host_pointer, char* /*device_address*/, const char* /*name*/,
                              int /*is_extern*/, size_t size, ...) {
  *host_pointer = std::calloc(size, 1);
}

char __cudaInitModule(void** /*module*/) {
  call([](Device&) {
    throw CannotRun("the host's use of a __managed__ variable is not implemented; cudaMallocManaged is");
  });
  return 1;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  pushed = new Configuration{grid, block, shared_bytes, stream, pushed};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, cudaStream_t* stream) {
  const std::unique_ptr<Configuration> popped(pushed);
  if (!popped) return call([](Device&) { throw Failure{cudaErrorMissingConfiguration}; });
  pushed = popped->outer;
  *grid = popped->grid;
  *block = popped->block;
  *shared_bytes = popped->shared_bytes;
  *stream = popped->stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  return call([&](Device& device) { at(kernel) = static_cast<cudaKernel_t>(device.modules.handle_of(stub)); });
}

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* stub) { return __cudaGetKernel(kernel, stub); }

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* stub) {
  return call([&](Device& device) { at(function) = static_cast<cudaFunction_t>(device.modules.handle_of(stub)); });
}

cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return call([&](Device& device) { at(name) = device.modules.function(function)->mangled_name.c_str(); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return call([&](Device& device) {
    const auto get = [&](CUfunction_attribute which) { return function_attribute(device, function, which); };
    at(attributes) = {.sharedSizeBytes = static_cast<size_t>(get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)),
                      .localSizeBytes = static_cast<size_t>(get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)),
                      .maxThreadsPerBlock = get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                      .numRegs = get(CU_FUNC_ATTRIBUTE_NUM_REGS),
                      .ptxVersion = get(CU_FUNC_ATTRIBUTE_PTX_VERSION),
                      .binaryVersion = get(CU_FUNC_ATTRIBUTE_BINARY_VERSION),
                      .maxDynamicSharedSizeBytes = get(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES),
                      .preferredShmemCarveout = get(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)};
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute which, int value) {
  return call([&](Device& device) { set_function_attribute(device, function, which, value); });
}

// A preference decides only speed.
cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache preference) {
  return call([&](Device& device) {
    device.modules.handle_of(function);
    require(preference <= cudaFuncCachePreferEqual);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          size_t shared_bytes) {
  return call([&](Device& device) { at(blocks) = resident_blocks(device, function, threads, shared_bytes); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function, int threads,
                                                                   size_t shared_bytes, unsigned /*caching*/) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function, const cudaLaunchConfig_t* launch) {
  return call([&](Device& device) {
    require(launch != nullptr);
    at(clusters) = resident_clusters(device, function, *launch);
  });
}

}  // extern "C"
