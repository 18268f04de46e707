#include <tile_verify/launch_ptx.hpp>

#include "ptx/memo.hpp"
#include "simulator/decode/addresses.hpp"
#include "simulator/kernel.hpp"

#include <fmt/format.h>

namespace tile_verify {
namespace {

using Kind = PtxArgument::Kind;

std::shared_ptr<const ptx::Kernel> decoded_kernel(std::string_view text, std::string_view entry) {
  static ptx::Memo<std::pair<std::size_t, std::string>, ptx::Kernel> recent(64);
  return recent.get(
      {std::hash<std::string_view>{}(text), std::string(entry)},
      [&] { return std::make_shared<const ptx::Kernel>(text, "PTX", entry); },
      [&](const ptx::Kernel& known) { return known.module->text() == text; });
}

// Memory that is passed twice is one region, so that its races are seen.
std::uint64_t add_region(std::vector<ptx::Region>& regions, const PtxArgument& argument, std::size_t position) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(argument.memory.data());
  auto region = regions.begin();
  while (region != regions.end() && (region->bytes != bytes || region->size != argument.memory.size())) ++region;
  if (region == regions.end()) {
    const std::string name = argument.name.empty() ? fmt::format("args[{}]", position) : argument.name;
    region = regions.insert(
        region, ptx::Region::input(name, ptx::buffer_address(regions.size()), {bytes, argument.memory.size()}));
  }
  if (argument.kind == Kind::Output) region->writable = const_cast<std::uint8_t*>(bytes);
  return region->address;
}

ptx::ArgumentValue bound_value(std::vector<ptx::Region>& regions, const PtxArgument& argument, std::size_t position) {
  switch (argument.kind) {
    case Kind::Integer: return {ptx::ValueKind::Integer, argument.value};
    case Kind::Float: return {ptx::ValueKind::Float, argument.value};
    case Kind::Struct: return {ptx::ValueKind::Struct, argument.value};
    case Kind::Null: return ptx::ArgumentValue::of(ptx::ValueKind::Pointer, 0, 8);
    default: return ptx::ArgumentValue::of(ptx::ValueKind::Pointer, add_region(regions, argument, position), 8);
  }
}

ptx::Dim3 dim3_of(PtxExtents extents) { return {extents.x, extents.y, extents.z}; }

}  // namespace

PtxResult launch_ptx(std::string_view ptx, std::string_view entry, const PtxLaunch& launch,
                     const std::vector<PtxArgument>& arguments) try {
  const std::shared_ptr<const ptx::Kernel> kernel = decoded_kernel(ptx, entry);
  ptx::Launch bound{.shape = {dim3_of(launch.grid), dim3_of(launch.block), launch.shared_bytes},
                    .step_limit = launch.step_limit};
  std::vector<ptx::ArgumentValue> values;
  values.reserve(arguments.size());
  for (const PtxArgument& argument : arguments) values.push_back(bound_value(bound.regions, argument, values.size()));
  bound.parameters = ptx::pack_parameters(*kernel->program.entry, values);
  ptx::Execution execution = ptx::run(kernel->program, bound);
  return {std::move(execution.faults), std::move(execution.notes), execution.thread_instructions};
} catch (const ptx::Unsupported& unsupported) {
  throw BackendUnavailable(unsupported.what());
}

}  // namespace tile_verify
