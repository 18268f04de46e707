// Modules, libraries and their kernels. A library is a module, and a CUkernel a CUfunction.
#include <algorithm>
#include <cstdio>

#include "call.hpp"

using namespace tile_verify::runtime;

namespace {

// The compiler's other options decide only speed. A number is passed in place of a pointer.
void write_logs(std::span<const CUjit_option> options, void** values, const char* error) {
  const auto value_of = [&](CUjit_option wanted) {
    const auto found = std::ranges::find(options, wanted);
    return found == options.end() ? nullptr : values[found - options.begin()];
  };
  const auto write = [&](CUjit_option buffer, CUjit_option size, const char* text) {
    if (void* log = value_of(buffer))
      std::snprintf(static_cast<char*>(log), static_cast<unsigned>(address_of(value_of(size))), "%s", text);
  };
  write(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
  write(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, error);
}

void* load_with_logs(Device& device, const void* image, std::span<const CUjit_option> options, void** values) try {
  write_logs(options, values, "");
  return device.modules.load(image);
} catch (const std::runtime_error& error) {
  write_logs(options, values, error.what());
  throw;
}

void find_variable(Device& device, void* module, const char* name, CUdeviceptr* start, size_t* size) {
  const tile_verify::simulator::Range range = device.modules.variable_named(module, &at(name));
  if (start != nullptr) *start = range.address;
  if (size != nullptr) *size = range.size;
}

}  // namespace

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options, void** values) {
  return call([&](Device& device) {
    at(module) = static_cast<CUmodule>(load_with_logs(device, image, {options, count}, values));
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return call([&](Device& device) { at(module) = static_cast<CUmodule>(device.modules.load(image)); });
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) { return cuModuleLoadData(module, image); }

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return call([&](Device& device) { at(module) = static_cast<CUmodule>(device.modules.load_file(path)); });
}

CUresult cuModuleUnload(CUmodule module) {
  return call([&](Device& device) { device.modules.unload(module); });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return call([&](Device& device) {
    at(function) = static_cast<CUfunction>(device.modules.function_named(module, &at(name)));
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* start, size_t* size, CUmodule module, const char* name) {
  return call([&](Device& device) { find_variable(device, module, name, start, size); });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return call(Needs::Init, [&](Device&) { at(mode) = CU_MODULE_LAZY_LOADING; });
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* options, void** values, unsigned count,
                           CUlibraryOption* /*library_options*/, void** /*library_values*/,
                           unsigned /*library_count*/) {
  return call(Needs::Init, [&](Device& device) {
    at(library) = static_cast<CUlibrary>(load_with_logs(device, image, {options, count}, values));
  });
}

CUresult cuLibraryUnload(CUlibrary library) {
  return call(Needs::Init, [&](Device& device) { device.modules.unload(library); });
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return call(Needs::Init, [&](Device& device) {
    at(kernel) = static_cast<CUkernel>(device.modules.function_named(library, &at(name)));
  });
}

CUresult cuLibraryGetGlobal(CUdeviceptr* start, size_t* size, CUlibrary library, const char* name) {
  return call([&](Device& device) { find_variable(device, library, name, start, size); });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return call([&](Device& device) { at(function) = static_cast<CUfunction>(device.modules.handle_of(kernel)); });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction function) {
  return call([&](Device& device) { at(value) = function_attribute(device, function, which); });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  return call([&](Device& device) { set_function_attribute(device, function, which, value); });
}

// A preference decides only speed.
CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache preference) {
  return call([&](Device& device) {
    device.modules.handle_of(function);
    require(preference <= CU_FUNC_CACHE_PREFER_EQUAL);
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t shared_bytes) {
  return call([&](Device& device) { at(blocks) = resident_blocks(device, function, threads, shared_bytes); });
}
