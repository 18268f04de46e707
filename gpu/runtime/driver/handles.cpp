// Making and ending streams, events and graphs.
#include "call.hpp"

using namespace tile_verify::runtime;

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return call([&](Device& device) { at(stream) = device.streams.create(flags, priority); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) { return cuStreamCreateWithPriority(stream, flags, 0); }
CUresult cuStreamDestroy(CUstream stream) {
  return call([&](Device& device) { device.streams.destroy(stream); });
}
CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return call([&](Device& device) { at(event) = device.streams.create_event(flags); });
}
CUresult cuEventDestroy(CUevent event) {
  return call([&](Device& device) { device.streams.events.remove(event); });
}

CUresult cuEventSynchronize(CUevent event) {
  return call([&](Device& device) { device.streams.synchronize(device.streams.events[event]); });
}

// The work is always done, and a host that is told so has as good as waited.
CUresult cuEventQuery(CUevent event) { return cuEventSynchronize(event); }

#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return call([&](Device& device) {
    at(milliseconds) = device.streams.milliseconds_between(device.streams.events[start], device.streams.events[end]);
  });
}

extern "C" CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime(milliseconds, start, end);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* instance, CUgraph graph, unsigned long long flags) {
  return call([&](Device& device) { at(instance) = device.graphs.instantiate(graph, flags); });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return call([&](Device& device) { device.graphs.captured.remove(graph); });
}
CUresult cuGraphExecDestroy(CUgraphExec instance) {
  return call([&](Device& device) { device.graphs.instances.remove(instance); });
}
