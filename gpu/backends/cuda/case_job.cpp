#include "case_job.hpp"

#include <set>

#include "compile/arguments.hpp"

namespace tile_verify::cuda {
namespace {

constexpr Index kUsersGuardBytes = 16 << 10;

Area unwritten(std::string name, Index bytes) {
  return {{std::move(name), FilledBytes{Bytes(256, kUnwrittenByte), bytes}}, true};
}

std::vector<Area> areas_of(const Case& c, std::span<const BufferId> inputs) {
  std::vector<Area> areas;
  for (const BufferId input : inputs) areas.push_back({c.buffer(input)});
  areas.push_back(unwritten("output", output_elements(c) * output_element_bytes(c)));
  return areas;
}

// One for each of the case's buffers; 0 for those that the kernel is not given.
std::vector<std::uint64_t> buffer_addresses(const Case& c, std::span<const BufferId> inputs,
                                            std::span<const std::uint64_t> areas) {
  std::vector<std::uint64_t> addresses(c.buffers.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) addresses[static_cast<std::size_t>(inputs[i])] = areas[i];
  return addresses;
}

void collect_buffers(std::span<const Argument> arguments, std::set<BufferId>& found) {
  for (const Argument& argument : arguments) {
    if (const auto* pointer = std::get_if<BufferArgument>(&argument)) found.insert(pointer->buffer);
    if (const auto* nested = std::get_if<StructArgument>(&argument)) collect_buffers(nested->fields, found);
  }
}

}  // namespace

Job built_in_job(const Case& c, const BuiltInLaunch& launch) {
  const auto narrow = [](Index value) { return static_cast<std::uint32_t>(value); };
  const LaunchShape& shape = launch.shape();
  Job job{.ptx = built_in_ptx(launch.entry()),
          .entry = std::string(launch.entry()),
          .grid = {narrow(shape.grid[0]), narrow(shape.grid[1]), narrow(shape.grid[2])},
          .block = {narrow(shape.plane_width), narrow(shape.planes), 1},
          .shared_bytes = narrow(launch.shared_bytes()),
          .areas = areas_of(c, launch.buffers()),
          .parameter_offsets = {0}};
  Area& trace = job.areas.emplace_back(unwritten("trace", launch.trace_bytes()));
  if (launch.trace_bytes() != 0) trace.contents.patches.push_back({0, Bytes(kTraceHeaderBytes)});
  job.parameters = [&c, launch](std::span<const std::uint64_t> areas) {
    return launch.parameters({buffer_addresses(c, launch.buffers(), areas), areas[areas.size() - 2], areas.back()});
  };
  return job;
}

Job users_job(const Case& c, std::shared_ptr<const ptx::Module> module) {
  const ptx::Function& entry = ptx::find_entry(*module, c.kernel->entry);
  const ptx::Shape shape = compile::shape_of(*c.kernel, entry);
  std::set<BufferId> given;
  collect_buffers(c.kernel->arguments, given);
  const std::vector<BufferId> inputs(given.begin(), given.end());
  Job job{.ptx = module->text(),
          .ptx_owner = std::move(module),
          .entry = std::string(entry.name),
          .grid = shape.grid,
          .block = shape.block,
          .shared_bytes = shape.shared_bytes,
          .guard_bytes = kUsersGuardBytes,
          .areas = areas_of(c, inputs),
          .parameter_offsets = ptx::parameter_offsets(entry)};
  job.parameter_offsets.pop_back();
  job.parameters = [&c, &entry, inputs](std::span<const std::uint64_t> areas) {
    return compile::parameters_of(*c.kernel, entry, buffer_addresses(c, inputs, areas), areas.back());
  };
  // Wrong arguments are the user's to correct, whatever the GPU makes of the rest.
  job.parameters(std::vector<std::uint64_t>(job.areas.size()));
  return job;
}

}  // namespace tile_verify::cuda
