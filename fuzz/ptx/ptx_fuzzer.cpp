// Any text is refused, or else parses, decodes and runs without harm to the process.
#include "simulator/simulator.hpp"

#include <tile_verify/refusal.hpp>

namespace tile_verify::ptx {
namespace {

// Every parameter that could be a pointer points at one buffer, and any other is 3.
void run_briefly(const simulator::Kernel& kernel) {
  constexpr simulator::Address kMemory = simulator::spaced_address(0);
  const Function& entry = kernel.entry();
  simulator::Simulator gpu(simulator::gpu_for(kernel.module().source->target()));
  gpu.allocate({.name = "memory", .address = kMemory, .size = 8192});
  gpu.fill({kMemory, 4096}, Bytes{1}, {});
  simulator::Launch launch{.shape = {{2, 1, 1}, entry.required_block.value_or(Dim3{40, 1, 1}), 4096},
                           .step_limit = 2000};
  const std::vector<std::uint64_t> offsets = parameter_offsets(entry);
  launch.parameters.resize(offsets.back());
  for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
    const std::uint64_t size = std::min<std::uint64_t>(entry.parameters[i].size, 8);
    const ArgumentValue value = ArgumentValue::of(ValueKind::Integer, size == 8 ? kMemory : 3, size);
    std::ranges::copy(value.bytes, launch.parameters.data() + offsets[i]);
  }
  gpu.launch(kernel, launch);
  gpu.require_defined(kMemory);
}

}  // namespace
}  // namespace tile_verify::ptx

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace tile_verify::ptx;
  const auto module = std::make_shared<const Module>(std::string(data, data + size), "fuzz.ptx");
  for (const auto& [name, function] : module->functions()) {
    if (function.is_entry) run_briefly({{module}, plain_name(name)});
  }
  return 0;
} catch (const tile_verify::BadInput&) {
  return 0;
} catch (const tile_verify::ptx::Unsupported&) {
  return 0;
}
