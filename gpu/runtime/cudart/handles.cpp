// Making and ending streams, events and graphs.
#include "call.hpp"

using namespace tile_verify::runtime;

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call([&](Device& device) { at(stream) = device.streams.create(flags, priority); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithPriority(stream, cudaStreamDefault, 0);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&](Device& device) { device.streams.destroy(stream); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&](Device& device) { at(event) = device.streams.create_event(flags); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([&](Device& device) { device.streams.events.remove(event); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call([&](Device& device) { device.streams.synchronize(device.streams.events[event]); });
}

// The work is always done, and a host that is told so has as good as waited.
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

#undef cudaEventElapsedTime
extern "C" cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call([&](Device& device) {
    at(milliseconds) = device.streams.milliseconds_between(device.streams.events[start], device.streams.events[end]);
  });
}

extern "C" cudaError_t cudaEventElapsedTime_v2(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return cudaEventElapsedTime(milliseconds, start, end);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return call([&](Device&) { at(mode) = Graphs::exchange_thread_mode(at(mode)); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* instance, cudaGraph_t graph, unsigned long long flags) {
  return call([&](Device& device) { at(instance) = device.graphs.instantiate(graph, flags); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* instance, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiate(instance, graph, flags);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t instance, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* info) {
  return call([&](Device& device) {
    const bool updated = device.graphs.update(instance, graph);
    at(info) = {.result = updated ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorTopologyChanged};
    require(updated, cudaErrorGraphExecUpdateFailure);
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return call([&](Device& device) {
    if (nodes != nullptr) throw CannotRun("cudaGraphGetNodes can count a graph's nodes, but not list them");
    at(count) = device.graphs.captured[graph].nodes.size();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call([&](Device& device) { device.graphs.captured.remove(graph); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) {
  return call([&](Device& device) { device.graphs.instances.remove(instance); });
}
