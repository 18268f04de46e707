#include "runtime/status.hpp"

#include <atomic>
#include <bit>

namespace tile_verify::runtime {

const char* name_of(cudaError_t status) {
  static const auto& names = *new std::map<cudaError_t, const char*>{
  // Never destroyed: programs call CUDA at exit.
#include "runtime_errors.inc"
  };
  const auto found = names.find(status);
  return found == names.end() ? nullptr : found->second;
}

// Those that this runtime returns, in the words that programs' logs and tests know.
const char* meaning_of(cudaError_t status) {
  switch (status) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInitializationError: return "initialization error";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorInvalidPitchValue: return "invalid pitch argument";
    case cudaErrorInvalidSymbol: return "invalid device symbol";
    case cudaErrorInvalidDeviceFunction: return "invalid device function";
    case cudaErrorInvalidDevice: return "invalid device ordinal";
    case cudaErrorNoKernelImageForDevice: return "no kernel image is available for execution on the device";
    case cudaErrorInvalidResourceHandle: return "invalid resource handle";
    case cudaErrorCooperativeLaunchTooLarge: return "too many blocks in cooperative launch";
    case cudaErrorNotSupported: return "operation not supported";
    case cudaErrorStreamCaptureUnsupported: return "operation not permitted when stream is capturing";
    default: return name_of(status);
  }
}

void* new_handle() {
  static std::atomic<std::uint64_t> next{std::uint64_t{1} << 58};
  return std::bit_cast<void*>(next += 16);
}

}  // namespace tile_verify::runtime
