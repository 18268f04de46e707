// The CUDA driver, loaded at run time, with the first visible GPU's primary context current on the calling thread.
#pragma once

#include <cuda.h>

#include <stdexcept>
#include <string>

#include "cuda/protocol.hpp"

namespace tile_verify::cuda {

inline constexpr const char* kDriverLibrary = "libcuda.so.1";

// The message is a plain sentence.
struct DriverError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class DriverLibrary {
 public:
  explicit DriverLibrary(const std::string& file);

  void* symbol(const char* name) const;
  std::string describe(CUresult error) const;  // Such as "misaligned address (CUDA_ERROR_MISALIGNED_ADDRESS)".

 private:
  void* handle_;  // Never closed: the driver's threads outlive any object.
};

template <class Signature>
class DriverCall;

template <class... Arguments>
class DriverCall<CUresult(Arguments...)> {
 public:
  DriverCall(const DriverLibrary& library, const char* name)
      : library_(library), name_(name), function_(reinterpret_cast<CUresult (*)(Arguments...)>(library.symbol(name))) {}

  CUresult attempt(Arguments... arguments) const { return function_(arguments...); }

  void operator()(Arguments... arguments) const {
    if (const CUresult error = attempt(arguments...); error != CUDA_SUCCESS) {
      throw DriverError(std::string(name_) + " failed: " + library_.describe(error));
    }
  }

 private:
  const DriverLibrary& library_;
  const char* name_;
  CUresult (*function_)(Arguments...);
};

// Each symbol is named with its version, since cuda.h's unversioned names are macros that change between toolkits.
class Driver {
 public:
  explicit Driver(const std::string& file = kDriverLibrary);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  const std::string& device_name() const { return device_name_; }
  const DeviceFacts& facts() const { return facts_; }
  CUmemAllocationProp device_memory() const;

  CUmodule load_module(const char* ptx) const;  // `ptx` ends with a NUL.
  CUfunction kernel_of(CUmodule module, const std::string& entry) const;
  // Without this, static and dynamic shared memory together may not pass 48 KiB.
  void allow_all_shared_memory(CUfunction kernel) const;

  template <class Signature>
  DriverCall<Signature> find(const char* name) const {
    return {library, name};
  }

  const DriverLibrary library;
  const DriverCall<decltype(cuMemAlloc_v2)> allocate{library, "cuMemAlloc_v2"};
  const DriverCall<decltype(cuMemFree_v2)> free{library, "cuMemFree_v2"};
  const DriverCall<decltype(cuMemHostAlloc)> allocate_pinned{library, "cuMemHostAlloc"};
  const DriverCall<decltype(cuMemFreeHost)> free_pinned{library, "cuMemFreeHost"};
  const DriverCall<decltype(cuMemAddressReserve)> reserve_addresses{library, "cuMemAddressReserve"};
  const DriverCall<decltype(cuMemAddressFree)> free_addresses{library, "cuMemAddressFree"};
  const DriverCall<decltype(cuMemCreate)> create_granule{library, "cuMemCreate"};
  const DriverCall<decltype(cuMemMap)> map{library, "cuMemMap"};
  const DriverCall<decltype(cuMemSetAccess)> set_access{library, "cuMemSetAccess"};
  const DriverCall<decltype(cuMemUnmap)> unmap{library, "cuMemUnmap"};
  const DriverCall<decltype(cuMemcpyHtoDAsync_v2)> upload{library, "cuMemcpyHtoDAsync_v2"};
  const DriverCall<decltype(cuMemcpyDtoHAsync_v2)> download{library, "cuMemcpyDtoHAsync_v2"};
  const DriverCall<decltype(cuLaunchKernel)> launch{library, "cuLaunchKernel"};
  const DriverCall<CUresult()> synchronize{library, "cuCtxSynchronize"};

 private:
  void open_device();
  void learn_facts();
  int attribute(CUdevice_attribute which) const;

  CUdevice device_ = 0;
  std::string device_name_;
  DeviceFacts facts_;
};

}  // namespace tile_verify::cuda
