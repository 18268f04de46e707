// The ways to launch a kernel, a graph or a host function.
#include "call.hpp"

using namespace tile_verify::runtime;

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  return call([&](Device& device) {
    launch(device, {function, dims_of(grid), dims_of(block), shared_bytes, or_default(stream), arguments});
  });
}

// What <<<>>> calls since CUDA 13.
extern "C" cudaError_t TILE_VERIFY_TWIN(__cudaLaunchKernel)(cudaKernel_t kernel, dim3 grid, dim3 block,
                                                            void** arguments, size_t shared_bytes,
                                                            cudaStream_t stream) {
  return cudaLaunchKernel(static_cast<const void*>(kernel), grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  return call([&](Device& device) {
    LaunchRequest request{function, dims_of(grid), dims_of(block), shared_bytes, or_default(stream), arguments};
    request.cooperative = true;
    launch(device, request);
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* configuration, const void* function, void** arguments) {
  return call([&](Device& device) {
    const cudaLaunchConfig_t& given = at(configuration);
    launch(device, {.function = function,
                    .grid = dims_of(given.gridDim),
                    .block = dims_of(given.blockDim),
                    .shared_bytes = given.dynamicSmemBytes,
                    .stream = or_default(given.stream),
                    .arguments = arguments,
                    .attributes = {given.attrs, given.numAttrs}});
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream) {
  return call([&](Device& device) {
    device.graphs.launch(instance, device.streams[or_default(stream)], device.identify_call());
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return call([&](Device& device) {
    require(function != nullptr);
    call_back(device, or_default(stream), [=] { function(data); });
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data, unsigned flags) {
  return call([&](Device& device) {
    require(function != nullptr && flags == 0);
    require(!device.streams[or_default(stream)].is_capturing(), cudaErrorStreamCaptureUnsupported);
    call_back(device, or_default(stream), [=] { function(stream, cudaSuccess, data); });
  });
}
