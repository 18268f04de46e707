// Modules and launches.
#include <unistd.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>

#include "state.hpp"

namespace tile_verify::stand_in {
namespace {

constexpr double kNewestPtxOfTheOldDriver = 7.8;
constexpr std::uint64_t kSteps = std::uint64_t{1} << 40;  // A GPU has no limit.

struct ErrorLog {
  char* text = nullptr;
  std::size_t size = 0;
};

ErrorLog error_log_of(std::span<const CUjit_option> options, void** values) {
  ErrorLog log;
  for (std::size_t i = 0; i < options.size(); ++i) {
    require(options[i] < CU_JIT_NUM_OPTIONS);
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER) log.text = static_cast<char*>(values[i]);
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) log.size = std::bit_cast<std::size_t>(values[i]);
  }
  return log;
}

double version_of(const std::string& ptx) {
  constexpr std::string_view kDirective = ".version";
  return std::strtod(ptx.c_str() + ptx.find(kDirective) + kDirective.size(), nullptr);
}

std::shared_ptr<const ptx::Module> compile(const char* text, ErrorLog log) try {
  auto module = std::make_shared<const ptx::Module>(text, "PTX");
  require(!acts_as("old") || version_of(module->text()) <= kNewestPtxOfTheOldDriver,
          CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  if (std::stoi(std::string(module->target().substr(3))) > kArchitecture) {
    throw BadInput("its .target is newer than this device");
  }
  return module;
} catch (const BadInput& error) {
  std::snprintf(log.text, log.size, "%s\n", error.what());
  throw Refuse{CUDA_ERROR_INVALID_PTX};
}

// A GPU notices none of the executor's other findings.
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

CUresult execute(const simulator::Kernel& kernel, const simulator::Launch& launch) {
  simulator::Simulator gpu(simulator::gpu_for(kernel.module().source->target(), kMostSharedBytes));
  for (const auto& [address, block] : state().blocks) {
    if (block.accessible)
      gpu.allocate({.address = address, .size = block.size, .backing = block.bytes.get(), .written = true});
  }
  gpu.launch(kernel, launch);
  for (const simulator::Finding& finding : gpu.take_findings()) {
    if (const CUresult error = error_of(finding.fault.kind)) return error;
  }
  return CUDA_SUCCESS;
}

Bytes gather_parameters(const ptx::Function& entry, void** arguments) {
  const std::vector<std::uint64_t> offsets = ptx::parameter_offsets(entry);
  require(arguments != nullptr || entry.parameters.empty());
  Bytes bytes(offsets.back());
  for (std::size_t i = 0; i < entry.parameters.size(); ++i) {
    std::memcpy(&bytes[offsets[i]], arguments[i], entry.parameters[i].size);
  }
  return bytes;
}

void require_shape(const CUfunc_st& function, const ptx::Shape& shape) try {
  require(shape.shared_bytes <= function.most_dynamic_shared_bytes);
  ptx::check_shape(function.kernel.entry(), shape);
} catch (const BadInput&) {
  throw Refuse{CUDA_ERROR_INVALID_VALUE};
}

CUfunction function_of(CUmod_st& module, const char* mangled_name) try {
  const ptx::Function* found = module.source->function(mangled_name);
  require(found != nullptr && found->is_entry, CUDA_ERROR_NOT_FOUND);
  CUfunc_st& function = module.functions.emplace_back(CUfunc_st{{{module.source}, mangled_name}});
  function.most_dynamic_shared_bytes = kDefaultSharedBytes - function.kernel.static_shared_bytes();
  return &function;
} catch (const std::runtime_error&) {
  throw Refuse{CUDA_ERROR_INVALID_PTX};
}

}  // namespace
}  // namespace tile_verify::stand_in

using namespace tile_verify::stand_in;

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options, void** values) {
  return call(Needs::Context, [&] {
    const auto source = compile(static_cast<const char*>(image), error_log_of({options, count}, values));
    *module = &state().modules.emplace_back(CUmod_st{source});
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return call(Needs::Context, [&] { *function = function_of(*module, name); });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return call(Needs::Context, [&] {
    require(attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    *value = static_cast<int>(function->kernel.static_shared_bytes());
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return call(Needs::Context, [&] {
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    require(value >= 0 && value + function->kernel.static_shared_bytes() <= kMostSharedBytes);
    function->most_dynamic_shared_bytes = value;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments,
                        void** extra) {
  return call(Needs::Context, [&] {
    require(function != nullptr && stream == nullptr, CUDA_ERROR_INVALID_HANDLE);
    require(extra == nullptr, arguments == nullptr ? CUDA_ERROR_NOT_SUPPORTED : CUDA_ERROR_INVALID_VALUE);
    const auto& kernel = function->kernel;
    const tile_verify::simulator::Launch launch{
        .shape = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes},
        .parameters = gather_parameters(kernel.entry(), arguments),
        .step_limit = kSteps};
    require_shape(*function, launch.shape);
    state().stream.emplace_back([&kernel, launch] { return execute(kernel, launch); });
  });
}
