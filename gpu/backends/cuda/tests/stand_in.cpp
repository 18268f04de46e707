// Stands in for a driver in the backend's tests. It passes each call to gpu/runtime's libcuda.so.1, and adds what that
// never does: a kernel's error ruins the context, and a kernel that cannot end hangs.
//
//   TILE_VERIFY_STAND_IN       "no-gpu", "no-mapping", or "old" for a driver of CUDA 11.8
//   TILE_VERIFY_STAND_IN_LOG   a file, which gains a line for each call: the process's id and the function's name
#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

#include <bit>
#include <cstdlib>
#include <fstream>
#include <tuple>

#include "runtime/case_memory.hpp"

namespace tile_verify {
namespace {

// Every argument of these calls is an integer or a pointer, and none has more. Spare ones are never looked at.
using Word = std::uintptr_t;
using Arguments = std::array<Word, 11>;
using Function = CUresult(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

CUresult ruined_by = CUDA_SUCCESS;

template <class Signature>
Signature* simulated(const char* name) {
  static void* const library = dlopen(SIMULATED_DRIVER, RTLD_NOW);
  return reinterpret_cast<Signature*>(dlsym(library, name));
}

bool acts_as(std::string_view kind) {
  const char* chosen = std::getenv("TILE_VERIFY_STAND_IN");
  return chosen != nullptr && chosen == kind;
}

// A GPU notices none of the simulator's other findings.
CUresult error_of(FaultKind fault) {
  switch (fault) {
    case FaultKind::StrayRead:
    case FaultKind::DiscardedRead:
    case FaultKind::StrayWrite: return CUDA_ERROR_ILLEGAL_ADDRESS;
    case FaultKind::Misaligned: return CUDA_ERROR_MISALIGNED_ADDRESS;
    case FaultKind::Trap: return CUDA_ERROR_LAUNCH_FAILED;
    case FaultKind::StuckBarrier:
    case FaultKind::StepLimit:
      while (true) pause();
    default: return CUDA_SUCCESS;
  }
}

CUresult notice_faults() {
  runtime::CaseMemory* device = simulated<decltype(runtime::tile_verify_case_memory_1)>(runtime::kCaseMemorySymbol)();
  for (const runtime::ProgramFault& found : device->take_events().faults) {
    if (ruined_by == CUDA_SUCCESS) ruined_by = error_of(found.fault.kind);
  }
  return ruined_by;
}

CUresult pass_on(std::string_view name, const Arguments& arguments) {
  if (const char* log = std::getenv("TILE_VERIFY_STAND_IN_LOG"))
    std::ofstream(log, std::ios::app) << getpid() << ' ' << name << '\n';
  if (ruined_by != CUDA_SUCCESS && !name.starts_with("cuGetError")) return ruined_by;
  if (name == "cuInit" && acts_as("no-gpu")) return CUDA_ERROR_NO_DEVICE;
  if (name == "cuModuleLoadDataEx" && acts_as("old")) return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is a literal.
  const CUresult status = std::apply(simulated<Function>(name.data()), arguments);
  if (name == "cuDriverGetVersion" && acts_as("old")) *std::bit_cast<int*>(arguments[0]) = 11080;
  if (name == "cuDeviceGetAttribute" && acts_as("no-mapping") &&
      static_cast<int>(arguments[1]) == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) {
    *std::bit_cast<int*>(arguments[0]) = 0;
  }
  return name == "cuCtxSynchronize" ? notice_faults() : status;
}

}  // namespace

#define PASS_ON(name)                                                                                              \
  CUresult passed_##name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j,           \
                         Word k) __asm__(#name);                                                                   \
  CUresult passed_##name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k) { \
    return pass_on(#name, {a, b, c, d, e, f, g, h, i, j, k});                                                      \
  }

// clang-format off
PASS_ON(cuInit) PASS_ON(cuDriverGetVersion) PASS_ON(cuGetErrorName) PASS_ON(cuGetErrorString)
PASS_ON(cuDeviceGet) PASS_ON(cuDeviceGetAttribute) PASS_ON(cuDeviceGetCount) PASS_ON(cuDeviceGetName)
PASS_ON(cuDeviceTotalMem_v2) PASS_ON(cuDevicePrimaryCtxRetain) PASS_ON(cuCtxSetCurrent) PASS_ON(cuCtxSynchronize)
PASS_ON(cuEventCreate) PASS_ON(cuEventRecord) PASS_ON(cuEventElapsedTime)
PASS_ON(cuModuleLoadDataEx) PASS_ON(cuModuleGetFunction) PASS_ON(cuFuncGetAttribute) PASS_ON(cuFuncSetAttribute)
PASS_ON(cuLaunchKernel) PASS_ON(cuLaunchCooperativeKernel)
PASS_ON(cuMemAlloc_v2) PASS_ON(cuMemFree_v2) PASS_ON(cuMemHostAlloc) PASS_ON(cuMemFreeHost)
PASS_ON(cuMemGetAllocationGranularity) PASS_ON(cuMemAddressReserve) PASS_ON(cuMemAddressFree) PASS_ON(cuMemCreate)
PASS_ON(cuMemMap) PASS_ON(cuMemSetAccess) PASS_ON(cuMemUnmap)
PASS_ON(cuMemcpyHtoDAsync_v2) PASS_ON(cuMemcpyDtoHAsync_v2) PASS_ON(cuMemcpyDtoDAsync_v2)
// clang-format on

}  // namespace tile_verify
