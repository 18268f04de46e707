// The one device, and contexts, which all share its memory.
#include <cstdio>
#include <set>

#include "call.hpp"

using namespace tile_verify::runtime;

namespace {

std::set<void*>& created_contexts() {
  static auto& contexts = *new std::set<void*>;  // Never destroyed: programs call CUDA at exit.
  return contexts;
}

void require_context(CUcontext context) {
  require(context == primary_context() || created_contexts().contains(context), cudaErrorDeviceUninitialized);
}

CUresult ask_device(CUdevice ordinal, CallBody body, const char* name = __builtin_FUNCTION()) {
  const auto checked = [&](Device& device) {
    require_device(ordinal);
    body(device);
  };
  return call(Needs::Init, checked, name);
}

}  // namespace

// These are named with their versions, since the header's macros for them differ between toolkits.
#undef cuDeviceGetUuid
#undef cuCtxCreate_v3

extern "C" {

CUresult cuDeviceGetCount(int* count) {
  return call(Needs::Init, [&](Device&) { at(count) = 1; });
}
CUresult cuDeviceGet(CUdevice* found, int ordinal) {
  return ask_device(ordinal, [&](Device&) { at(found) = 0; });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice ordinal) {
  return ask_device(ordinal, [&](Device& device) {
    require(length > 0);
    std::snprintf(&at(name), length, "%s", device_name(device.gpu).c_str());
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid* id, CUdevice ordinal) {
  return ask_device(ordinal, [&](Device&) { kUuid.copy(at(id).bytes, sizeof id->bytes); });
}

CUresult cuDeviceGetUuid(CUuuid* id, CUdevice ordinal) { return cuDeviceGetUuid_v2(id, ordinal); }

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice ordinal) {
  return ask_device(ordinal, [&](Device& device) { at(bytes) = device.memory.capacity(); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice ordinal) {
  return ask_device(ordinal, [&](Device& device) { at(value) = attribute(device.gpu, which); });
}

// It does not make the context current.
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice ordinal) {
  return ask_device(ordinal, [&](Device&) { at(context) = static_cast<CUcontext>(primary_context()); });
}

// The primary context is always active, as if the runtime API held it too.
CUresult cuDevicePrimaryCtxRelease(CUdevice ordinal) {
  return ask_device(ordinal, [](Device&) {});
}

CUresult cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned* flags, int* active) {
  return ask_device(ordinal, [&](Device& device) {
    at(flags) = device.flags;
    at(active) = 1;
  });
}

CUresult cuCtxCreate_v2(CUcontext* context, unsigned /*scheduling*/, CUdevice ordinal) {
  return ask_device(ordinal, [&](Device&) {
    at(context) = static_cast<CUcontext>(*created_contexts().insert(new_handle()).first);
    thread_contexts().push_back(*context);
  });
}

CUresult cuCtxCreate_v4(CUcontext* context, struct CUctxCreateParams_st* /*affinity*/, unsigned flags,
                        CUdevice ordinal) {
  return cuCtxCreate_v2(context, flags, ordinal);
}

CUresult cuCtxDestroy(CUcontext context) {
  return call(Needs::Init, [&](Device& device) {
    require(created_contexts().erase(context) == 1, cudaErrorDeviceUninitialized);
    device.streams.wait_for_all();
    std::erase(thread_contexts(), context);
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return call(Needs::Init, [&](Device&) {
    at(context) = thread_contexts().empty() ? nullptr : static_cast<CUcontext>(thread_contexts().back());
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return call(Needs::Init, [&](Device&) {
    if (context != nullptr) require_context(context);
    if (!thread_contexts().empty()) thread_contexts().pop_back();
    if (context != nullptr) thread_contexts().push_back(context);
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return call(Needs::Init, [&](Device&) {
    require_context(context);
    thread_contexts().push_back(context);
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return call([&](Device&) {
    if (context != nullptr) *context = static_cast<CUcontext>(thread_contexts().back());
    thread_contexts().pop_back();
  });
}

CUresult cuCtxGetDevice(CUdevice* ordinal) {
  return call([&](Device&) { at(ordinal) = 0; });
}
CUresult cuCtxGetDevice_v2(CUdevice* ordinal, CUcontext /*any*/) {
  return call(Needs::Init, [&](Device&) { at(ordinal) = 0; });
}
CUresult cuCtxSynchronize() {
  return call([](Device& device) { device.streams.synchronize_device(); });
}

CUresult cuCtxSynchronize_v2(CUcontext /*any*/) {
  return call(Needs::Init, [](Device& device) { device.streams.synchronize_device(); });
}

CUresult cuCtxGetLimit(size_t* value, CUlimit which) {
  return call([&](Device& device) { at(value) = limit_of(device, which); });
}
CUresult cuCtxSetLimit(CUlimit which, size_t value) {
  return call([&](Device& device) { set_limit(device, which, value); });
}

}  // extern "C"
