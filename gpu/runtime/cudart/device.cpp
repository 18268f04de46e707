// The one device, and its settings.
#include <cstdio>

#include "call.hpp"

using namespace tile_verify::runtime;

cudaError_t cudaDriverGetVersion(int* version) {
  return call([&](Device&) { at(version) = kDriverVersion; });
}
cudaError_t cudaGetDeviceCount(int* count) {
  return call([&](Device&) { at(count) = 1; });
}
cudaError_t cudaGetDevice(int* ordinal) {
  return call([&](Device&) { at(ordinal) = 0; });
}
cudaError_t cudaSetDevice(int ordinal) {
  return call([&](Device&) { require_device(ordinal); });
}
cudaError_t cudaDeviceSynchronize() {
  return call([](Device& device) { device.streams.synchronize_device(); });
}
cudaError_t cudaDeviceReset() {
  return call([](Device& device) { device.reset(); });
}
cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return call([&](Device& device) { at(flags) = device.flags; });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return call([&](Device& device) {
    require((flags & ~cudaDeviceMask) == 0);
    device.flags = flags | cudaDeviceMapHost;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int ordinal) {
  return call([&](Device& device) {
    require_device(ordinal);
    at(value) = attribute(device.gpu, which);
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int ordinal) {
  return call([&](Device&) {
    require_device(ordinal);
    require(length > 0);
    std::snprintf(&at(text), length, "%s", kPciBusId);
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int ordinal, int peer) {
  return call([&](Device&) {
    require_device(ordinal | peer);
    at(can) = 0;
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call([&](Device&) {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = kHighestStreamPriority;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit which) {
  return call([&](Device& device) { at(value) = limit_of(device, which); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit which, size_t value) {
  return call([&](Device& device) { set_limit(device, which, value); });
}

// A preference decides only speed.
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return call([&](Device&) { require(preference <= cudaFuncCachePreferEqual); });
}

// These do nothing unless a profiler is attached.
extern "C" cudaError_t cudaProfilerStart() { return cudaSuccess; }
extern "C" cudaError_t cudaProfilerStop() { return cudaSuccess; }
