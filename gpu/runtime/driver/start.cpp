// Starting up, errors, and finding functions by name.
#include <dlfcn.h>

#include <algorithm>
#include <atomic>

#include "call.hpp"

namespace tile_verify::runtime {
namespace {

std::atomic<bool> initialized = false;

// The codes from 5 to 99 are the runtime API's alone.
CUresult driver_status(cudaError_t status) {
  if (status == cudaErrorInvalidDeviceFunction) return CUDA_ERROR_INVALID_HANDLE;
  return status > cudaErrorCudartUnloading && status < cudaErrorNoDevice ? CUDA_ERROR_INVALID_VALUE
                                                                         : static_cast<CUresult>(status);
}

const char* driver_error_name(CUresult error) {
  static const auto& names = *new std::map<CUresult, const char*>{
  // Never destroyed: programs call CUDA at exit.
#include "driver_errors.inc"
  };
  const auto found = names.find(error);
  return found == names.end() ? nullptr : found->second;
}

void* own_symbol(const std::string& name) {
  static void* const library = [] {
    Dl_info self{};
    dladdr(&initialized, &self);
    return dlopen(self.dli_fname, RTLD_NOW);
  }();
  return dlsym(library, name.c_str());
}

// A name stands for its second version, but for those that gained one after CUDA 12.0. From cudaTypedefs.h.
std::string versioned_name(const std::string& name, int version) {
  struct Later {
    std::string_view name;
    int since;
    const char* suffix;
    const char* before;
  };
  constexpr Later kLater[] = {{"cuCtxCreate", 12050, "_v4", "_v3"},           {"cuCtxSynchronize", 13000, "_v2", ""},
                              {"cuCtxGetDevice", 13000, "_v2", ""},           {"cuEventElapsedTime", 12080, "_v2", ""},
                              {"cuStreamGetCtx", 12050, "_v2", ""},           {"cuGetProcAddress", 12000, "_v2", ""},
                              {"cuStreamGetCaptureInfo", 12030, "_v3", "_v2"}};
  if (const auto* later = std::ranges::find(kLater, name, &Later::name); later != std::end(kLater)) {
    return name + (version >= later->since ? later->suffix : later->before);
  }
  return own_symbol(name + "_v2") != nullptr ? name + "_v2" : name;
}

void* find_function(const std::string& symbol, int version, cuuint64_t flags) {
  const std::string name = versioned_name(symbol, version);
  if (flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
    for (const char* twin : {"_ptsz", "_ptds"}) {
      if (void* found = own_symbol(name + twin)) return found;
    }
  }
  return name.starts_with("cu") ? own_symbol(name) : nullptr;
}

bool is_in_a_compiler(const void* code) {
  Dl_info library{};
  if (dladdr(code, &library) == 0) return false;
  const std::string file = std::filesystem::path(library.dli_fname).filename();
  return file.starts_with("libnvrtc") || file.starts_with("libnvJitLink");
}

}  // namespace

// A current context shows that the runtime API has started the driver.
CUresult call(Needs needs, CallBody body, const char* name) {
  if (!thread_contexts().empty()) initialized = true;
  if (needs != Needs::Nothing && !initialized) return CUDA_ERROR_NOT_INITIALIZED;
  if (needs == Needs::Context && thread_contexts().empty()) return CUDA_ERROR_INVALID_CONTEXT;
  return driver_status(call_device(body, name));
}

int refuse_call(const char* name) { return driver_status(not_implemented(name)); }

}  // namespace tile_verify::runtime

using namespace tile_verify::runtime;

CUresult cuInit(unsigned flags) {
  return call(Needs::Nothing, [&](Device&) {
    require(flags == 0);
    initialized = true;
  });
}

CUresult cuDriverGetVersion(int* version) {
  return call(Needs::Nothing, [&](Device&) { at(version) = kDriverVersion; });
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  if (name != nullptr) *name = driver_error_name(error);
  return name != nullptr && *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** meaning) {
  const CUresult status = cuGetErrorName(error, meaning);
  if (const char* words = meaning_of(static_cast<cudaError_t>(error)); status == CUDA_SUCCESS && words)
    *meaning = words;
  return status;
}

CUresult cuGetProcAddress_v2(const char* symbol, void** function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* found) {
  if (symbol == nullptr || function == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *function = find_function(symbol, version, flags);
  if (found != nullptr)
    *found = *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  return CUDA_SUCCESS;
}

#undef cuGetProcAddress
extern "C" CUresult cuGetProcAddress(const char* symbol, void** function, int version, cuuint64_t flags) {
  const CUresult status = cuGetProcAddress_v2(symbol, function, version, flags, nullptr);
  return status == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : status;
}

#if CUDA_VERSION >= 12090
// This driver logs nothing, so a callback is never due.
CUresult cuLogsRegisterCallback(CUlogsCallback callback, void* /*data*/, CUlogsCallbackHandle* handle) {
  if (handle != nullptr) *handle = reinterpret_cast<CUlogsCallbackHandle>(callback);
  return callback != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
  return handle != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
#endif

// Only NVIDIA's own code knows these tables. Its compilers ask too, and do without.
CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/) {
  if (is_in_a_compiler(__builtin_return_address(0))) return CUDA_ERROR_NOT_SUPPORTED;
  return call(Needs::Nothing, [](Device&) {
    throw CannotRun(
        "the CUDA runtime is linked statically, into the program or into a library such as cuDNN or cuBLASLt. Link "
        "your "
        "own code with -cudart shared (CMake: CMAKE_CUDA_RUNTIME_LIBRARY=Shared)");
  });
}
