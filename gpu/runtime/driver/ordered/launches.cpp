// Launches, waits and captures.
#include "call.hpp"

using namespace tile_verify::runtime;

namespace {

// `extra` is a list of keys and values, which may give all the parameters in one buffer.
void launch_with(Device& device, LaunchRequest request, void** extra) {
  require(extra == nullptr || request.arguments == nullptr);
  const std::uint8_t* buffer = nullptr;
  size_t size = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<const std::uint8_t*>(extra[1]);
    } else {
      require(extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE);
      size = at(static_cast<const size_t*>(extra[1]));
    }
  }
  if (buffer != nullptr) request.packed.emplace(buffer, size);
  launch(device, request);
}

}  // namespace

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments,
                        void** extra) {
  return call([&](Device& device) {
    launch_with(
        device,
        {function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, or_default(stream), arguments},
        extra);
  });
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                   CUstream stream, void** arguments) {
  return call([&](Device& device) {
    LaunchRequest request{function,     {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                          shared_bytes, or_default(stream),       arguments};
    request.cooperative = true;
    launch(device, request);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* configuration, CUfunction function, void** arguments, void** extra) {
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  return call([&](Device& device) {
    const CUlaunchConfig& given = at(configuration);
    const LaunchRequest request{
        .function = function,
        .grid = {given.gridDimX, given.gridDimY, given.gridDimZ},
        .block = {given.blockDimX, given.blockDimY, given.blockDimZ},
        .shared_bytes = given.sharedMemBytes,
        .stream = or_default(given.hStream),
        .arguments = arguments,
        .attributes = {reinterpret_cast<const cudaLaunchAttribute*>(given.attrs), given.numAttrs}};
    launch_with(device, request, extra);
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return call([&](Device& device) {
    require(function != nullptr);
    call_back(device, or_default(stream), [=] { function(data); });
  });
}

CUresult cuGraphLaunch(CUgraphExec instance, CUstream stream) {
  return call([&](Device& device) {
    device.graphs.launch(instance, device.streams[or_default(stream)], device.identify_call());
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return call([&](Device& device) { device.streams.synchronize(device.streams[or_default(stream)]); });
}

// The work is always done, and a host that is told so has as good as waited.
CUresult cuStreamQuery(CUstream stream) { return cuStreamSynchronize(stream); }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return call([&](Device& device) {
    device.streams.record(device.streams.events[event], device.streams[or_default(stream)], 0);
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return call([&](Device& device) {
    device.streams.wait(device.streams[or_default(stream)], device.streams.events[event], flags);
  });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return call([&](Device& device) {
    device.graphs.begin_capture(device.streams[or_default(stream)], static_cast<cudaStreamCaptureMode>(mode));
  });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return call([&](Device& device) {
    at(graph) = nullptr;
    *graph = device.graphs.end_capture(device.streams[or_default(stream)]);
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return call([&](Device& device) {
    at(status) = static_cast<CUstreamCaptureStatus>(Graphs::status(device.streams[or_default(stream)]));
  });
}
