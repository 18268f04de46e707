#include <tile_verify/launch_ptx.hpp>

#include "ptx/memo.hpp"
#include "simulator/simulator.hpp"

#include <fmt/format.h>

namespace tile_verify {
namespace {

using Kind = PtxArgument::Kind;

using simulator::Allocation;
using simulator::Kernel;

std::shared_ptr<const Kernel> decoded_kernel(std::string_view text, std::string_view entry) {
  static ptx::Memo<std::pair<std::size_t, std::string>, Kernel> recent(64);
  return recent.get(
      {std::hash<std::string_view>{}(text), std::string(entry)},
      [&] {
        const simulator::LoadedModule module{std::make_shared<const ptx::Module>(std::string(text), "PTX")};
        return std::make_shared<const Kernel>(module, entry);
      },
      [&](const Kernel& known) { return known.module().source->text() == text; });
}

// Memory that is passed twice is one allocation, so that its races are seen.
std::uint64_t add_memory(std::vector<Allocation>& memory, const PtxArgument& argument, std::size_t position) {
  auto* bytes = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(argument.memory.data()));
  auto known = memory.begin();
  while (known != memory.end() && (known->backing != bytes || known->size != argument.memory.size())) ++known;
  if (known == memory.end()) {
    known = memory.insert(known, {.name = argument.name.empty() ? fmt::format("args[{}]", position) : argument.name,
                                  .address = simulator::spaced_address(memory.size()),
                                  .size = argument.memory.size(),
                                  .backing = bytes,
                                  .written = true,
                                  .read_only = true});
  }
  if (argument.kind == Kind::Output) known->read_only = false;
  return known->address;
}

ptx::ArgumentValue bound_value(std::vector<Allocation>& memory, const PtxArgument& argument, std::size_t position) {
  switch (argument.kind) {
    case Kind::Integer: return {ptx::ValueKind::Integer, argument.value};
    case Kind::Float: return {ptx::ValueKind::Float, argument.value};
    case Kind::Struct: return {ptx::ValueKind::Struct, argument.value};
    case Kind::Null: return ptx::ArgumentValue::of(ptx::ValueKind::Pointer, 0, 8);
    default: return ptx::ArgumentValue::of(ptx::ValueKind::Pointer, add_memory(memory, argument, position), 8);
  }
}

ptx::Dim3 dim3_of(PtxExtents extents) { return {extents.x, extents.y, extents.z}; }

}  // namespace

PtxResult launch_ptx(std::string_view ptx, std::string_view entry, const PtxLaunch& launch,
                     const std::vector<PtxArgument>& arguments) try {
  const std::shared_ptr<const Kernel> kernel = decoded_kernel(ptx, entry);
  std::vector<Allocation> memory;
  std::vector<ptx::ArgumentValue> values;
  values.reserve(arguments.size());
  for (const PtxArgument& argument : arguments) values.push_back(bound_value(memory, argument, values.size()));
  simulator::Simulator gpu(simulator::gpu_for(kernel->module().source->target(),
                                              std::uint64_t{kernel->static_shared_bytes()} + launch.shared_bytes));
  for (const Allocation& each : memory) gpu.allocate(each);
  simulator::Execution execution =
      gpu.launch(*kernel, {.shape = {dim3_of(launch.grid), dim3_of(launch.block), launch.shared_bytes},
                           .parameters = ptx::pack_parameters(kernel->entry(), values),
                           .step_limit = launch.step_limit});
  for (const Allocation& each : memory) gpu.require_defined(each.address);
  PtxResult result{{}, std::move(execution.notes), execution.thread_instructions};
  if (!execution.printed.empty()) result.notes.push_back("the kernel printed:\n" + execution.printed);
  for (simulator::Finding& finding : gpu.take_findings()) result.faults.push_back(std::move(finding.fault));
  return result;
} catch (const ptx::Unsupported& unsupported) {
  throw BackendUnavailable(unsupported.what());
}

}  // namespace tile_verify
