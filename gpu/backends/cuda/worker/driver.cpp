#include "cuda/worker/driver.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <string_view>

namespace tile_verify::cuda {
namespace {

std::string cuda_version_text(int version) {
  return "CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

std::string version_directive_of(std::string_view ptx) {
  const std::size_t start = std::min(ptx.find(".version"), ptx.size());
  return std::string(ptx.substr(start, ptx.find_first_of("\r\n", start) - start));
}

std::string on_one_line(std::string text) {
  text.erase(text.find_last_not_of('\n') + 1);
  std::ranges::replace(text, '\n', ' ');
  return text;
}

}  // namespace

DriverLibrary::DriverLibrary(const std::string& file) : handle_(dlopen(file.c_str(), RTLD_NOW)) {
  if (handle_ == nullptr) throw DriverError(std::string("this machine has no NVIDIA driver (") + dlerror() + ")");
}

void* DriverLibrary::symbol(const char* name) const {
  void* found = dlsym(handle_, name);
  if (found == nullptr) throw DriverError(std::string("the NVIDIA driver is too old: it has no ") + name);
  return found;
}

std::string DriverLibrary::describe(CUresult error) const {
  const char* name = nullptr;
  const char* meaning = nullptr;
  DriverCall<decltype(cuGetErrorName)>(*this, "cuGetErrorName").attempt(error, &name);
  DriverCall<decltype(cuGetErrorString)>(*this, "cuGetErrorString").attempt(error, &meaning);
  if (name == nullptr || meaning == nullptr) return "CUDA error " + std::to_string(error);
  return std::string(meaning) + " (" + name + ")";
}

Driver::Driver(const std::string& file) : library(file) {
  open_device();
  learn_facts();
}

void Driver::open_device() {
  const CUresult started = find<decltype(cuInit)>("cuInit").attempt(0);
  if (started == CUDA_ERROR_STUB_LIBRARY) {
    throw DriverError("this machine has no NVIDIA driver (libcuda.so.1 is the CUDA Toolkit's stub)");
  }
  if (started != CUDA_SUCCESS && started != CUDA_ERROR_NO_DEVICE) {
    throw DriverError("the NVIDIA driver does not start: " + library.describe(started));
  }
  int devices = 0;
  if (started == CUDA_SUCCESS) find<decltype(cuDeviceGetCount)>("cuDeviceGetCount")(&devices);
  if (devices == 0) throw DriverError("the NVIDIA driver finds no GPU");
  find<decltype(cuDeviceGet)>("cuDeviceGet")(&device_, 0);
  CUcontext context = nullptr;
  find<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain")(&context, device_);
  find<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent")(context);
}

void Driver::learn_facts() {
  std::array<char, 256> name{};
  find<decltype(cuDeviceGetName)>("cuDeviceGetName")(name.data(), name.size() - 1, device_);
  device_name_ = name.data();
  facts_.architecture = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                        attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  find<decltype(cuDriverGetVersion)>("cuDriverGetVersion")(&facts_.driver_version);
  find<decltype(cuDeviceTotalMem_v2)>("cuDeviceTotalMem_v2")(&facts_.memory_bytes, device_);
  if (attribute(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) == 0) return;
  const CUmemAllocationProp memory = device_memory();
  find<decltype(cuMemGetAllocationGranularity)>("cuMemGetAllocationGranularity")(&facts_.granule_bytes, &memory,
                                                                                 CU_MEM_ALLOC_GRANULARITY_MINIMUM);
}

int Driver::attribute(CUdevice_attribute which) const {
  int value = 0;
  find<decltype(cuDeviceGetAttribute)>("cuDeviceGetAttribute")(&value, which, device_);
  return value;
}

CUmemAllocationProp Driver::device_memory() const {
  CUmemAllocationProp memory{};
  memory.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  memory.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  memory.location.id = device_;
  return memory;
}

CUmodule Driver::load_module(const char* ptx) const {
  std::array<char, 1024> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_GENERATE_LINE_INFO};
  // A number is passed in place of a pointer. Line information lets compute-sanitizer name source lines.
  std::array<void*, 3> values{log.data(), std::bit_cast<void*>(log.size() - 1), std::bit_cast<void*>(std::size_t{1})};
  CUmodule module = nullptr;
  const CUresult error = find<decltype(cuModuleLoadDataEx)>("cuModuleLoadDataEx")
                             .attempt(&module, ptx, options.size(), options.data(), values.data());
  if (error == CUDA_SUCCESS) return module;
  if (error == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
    throw DriverError("the NVIDIA driver, of " + cuda_version_text(facts_.driver_version) +
                      ", is too old for this PTX (" + version_directive_of(ptx) +
                      "): update the driver, or compile with an older CUDA Toolkit");
  }
  throw DriverError("the driver cannot compile this PTX for sm_" + std::to_string(facts_.architecture) + ": " +
                    library.describe(error) + (log[0] == 0 ? "" : ": ") + on_one_line(log.data()));
}

CUfunction Driver::kernel_of(CUmodule module, const std::string& entry) const {
  CUfunction kernel = nullptr;
  find<decltype(cuModuleGetFunction)>("cuModuleGetFunction")(&kernel, module, entry.c_str());
  return kernel;
}

void Driver::allow_all_shared_memory(CUfunction kernel) const {
  int static_bytes = 0;
  find<decltype(cuFuncGetAttribute)>("cuFuncGetAttribute")(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel);
  find<decltype(cuFuncSetAttribute)>("cuFuncSetAttribute")(
      kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
      attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) - static_bytes);
}

}  // namespace tile_verify::cuda
