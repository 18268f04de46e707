// Any text is refused, or else parses, decodes and runs without harm to the process.
#include "simulator/decode/addresses.hpp"
#include "simulator/launch.hpp"

#include <tile_verify/refusal.hpp>

namespace tile_verify::ptx {
namespace {

// Every parameter that could be a pointer points at one buffer, and any other is 3.
void run_briefly(const Program& program) {
  Bytes memory(4096, 1);
  Launch launch{.shape = {{2, 1, 1}, program.entry->required_block.value_or(Dim3{40, 1, 1}), 4096},
                .regions = {Region::output("memory", buffer_address(0), memory)},
                .step_limit = 2000};
  const std::vector<std::uint64_t> offsets = parameter_offsets(*program.entry);
  launch.parameters.resize(offsets.back());
  for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
    const std::uint64_t size = std::min<std::uint64_t>(program.entry->parameters[i].size, 8);
    const ArgumentValue value = ArgumentValue::of(ValueKind::Integer, size == 8 ? buffer_address(0) : 3, size);
    std::ranges::copy(value.bytes, launch.parameters.data() + offsets[i]);
  }
  run(program, launch);
}

}  // namespace
}  // namespace tile_verify::ptx

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace tile_verify::ptx;
  const Module module(std::string(data, data + size), "fuzz.ptx");
  for (const auto& [name, function] : module.functions()) {
    if (function.is_entry) run_briefly(decode(module, find_entry(module, plain_name(name))));
  }
  return 0;
} catch (const tile_verify::BadInput&) {
  return 0;
} catch (const tile_verify::ptx::Unsupported&) {
  return 0;
}
