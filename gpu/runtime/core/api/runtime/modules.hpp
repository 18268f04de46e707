// Modules and their kernels. A program may hold thousands, so none is unpacked or decoded before it is used.
#pragma once

#include <exception>

#include "runtime/recorder.hpp"
#include "runtime/status.hpp"

namespace tile_verify::runtime {

struct Module {
  // Several, where the program's files were compiled apart and linked (-rdc).
  std::vector<const void*> fat_binaries;
  std::vector<simulator::LoadedModule> loaded;
  std::map<std::string, void*, std::less<>> functions;  // Their handles, by mangled name.
};

struct Function {
  std::shared_ptr<Module> module;
  std::string mangled_name;
  std::optional<simulator::Kernel> kernel;
  std::exception_ptr failure;  // Of decoding, which is not tried twice.
  std::optional<std::uint32_t> most_dynamic_shared_bytes;
  bool allows_large_clusters = false;
  int shared_carveout = -1;
};

// A function's handle is at once its CUfunction, its CUkernel and its cudaKernel_t.
class Modules {
 public:
  Modules(simulator::Simulator& simulator, Recorder& recorder, int architecture)
      : simulator_(simulator), recorder_(recorder), architecture_(architecture) {}

  void* register_fat_binary(const void* wrapper);  // Which nvcc embedded, and which stays until it is unloaded.
  void register_function(void* module, const void* host_stub, const char* mangled_name);
  void register_variable(void* module, const void* host_shadow, const char* mangled_name);
  // PTX, a fat binary or nvcc's wrapper of one. Of these, a file has a size and an image in memory has none.
  void* load(const void* image, std::optional<std::size_t> size = {});
  void* load_file(const char* path);
  void unload(void* module);
  void reset_variables();

  void* function_named(void* module, std::string_view mangled_name);
  void* handle_of(const void* stub_or_handle) const;
  const std::shared_ptr<Function>& function(const void* stub_or_handle) const;
  const simulator::Kernel& kernel_of(Function& function);

  simulator::Range variable_named(void* module, std::string_view mangled_name);
  simulator::Range variable(const void* host_shadow);

 private:
  const std::vector<simulator::LoadedModule>& loaded(Module& module);
  simulator::LoadedModule parse(std::string ptx);
  std::string ptx_in(std::span<const std::uint8_t> fat_binary);
  void* add_function(void* module, std::string_view mangled_name);

  simulator::Simulator& simulator_;
  Recorder& recorder_;
  int architecture_;
  Handles<void*, Module> modules_;
  Handles<void*, Function> functions_;
  std::map<const void*, void*> stubs_;                              // Functions' handles.
  std::map<const void*, std::pair<void*, std::string>> variables_;  // Their modules and names.
  std::uint32_t slots_ = 0;
  std::vector<std::uint32_t> spare_slots_;
};

}  // namespace tile_verify::runtime
