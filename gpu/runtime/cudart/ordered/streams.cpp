// Waiting on streams, and capturing them.
#include "call.hpp"

using namespace tile_verify::runtime;

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&](Device& device) { device.streams.synchronize(device.streams[or_default(stream)]); });
}

// The work is always done, and a host that is told so has as good as waited.
cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call([&](Device& device) { at(flags) = device.streams[or_default(stream)].flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call([&](Device& device) { at(priority) = device.streams[or_default(stream)].priority; });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return call([&](Device& device) {
    device.streams.record(device.streams.events[event], device.streams[or_default(stream)], flags);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, 0);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return call([&](Device& device) {
    device.streams.wait(device.streams[or_default(stream)], device.streams.events[event], flags);
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return call([&](Device& device) { device.graphs.begin_capture(device.streams[or_default(stream)], mode); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return call([&](Device& device) {
    at(graph) = nullptr;
    *graph = device.graphs.end_capture(device.streams[or_default(stream)]);
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return call([&](Device& device) { at(status) = Graphs::status(device.streams[or_default(stream)]); });
}
