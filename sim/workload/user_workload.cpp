#include "workload/user_workload.hpp"

#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <cstring>

#include "case/outputs.hpp"

namespace tile_verify::workload {
namespace {

constexpr std::uint64_t kStepsACell = 256;
constexpr std::size_t kPointerBytes = 8;

struct LaidOut {
  Value value;
  std::size_t alignment = 1;
};

std::size_t rounded_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

LaidOut pointer_into(BufferId buffer, Index offset) {
  return {{ValueKind::Pointer, Bytes(kPointerBytes), {{0, buffer, offset}}}, kPointerBytes};
}

// Lays one argument out as C does. What it points to, it adds to the workload under the argument's name.
struct ArgumentLayout {
  Workload& workload;
  std::span<const BufferId> outputs;
  std::string name;

  LaidOut operator()(const BufferArgument& argument) const { return pointer_into(argument.buffer, argument.offset); }
  LaidOut operator()(const OutputArgument& argument) const {
    return pointer_into(outputs[argument.output], argument.offset);
  }
  LaidOut operator()(const NullArgument& /*null*/) const {
    return {{ValueKind::Pointer, Bytes(kPointerBytes)}, kPointerBytes};
  }

  LaidOut operator()(const ScalarArgument& scalar) const {
    const bool is_float = scalar.type == ScalarType::F32 || scalar.type == ScalarType::F64;
    Bytes bytes(static_cast<std::size_t>(scalar_bytes(scalar.type)));
    std::memcpy(bytes.data(), &scalar.bits, bytes.size());
    const std::size_t size = bytes.size();
    return {{is_float ? ValueKind::Float : ValueKind::Integer, std::move(bytes)}, size};
  }

  LaidOut operator()(const StructArgument& argument) const {
    LaidOut whole{{.kind = ValueKind::Struct}};
    Bytes& bytes = whole.value.bytes;
    for (std::size_t i = 0; i < argument.fields.size(); ++i) {
      const LaidOut field =
          std::visit(ArgumentLayout{workload, outputs, name + "_" + std::to_string(i)}, argument.fields[i]);
      bytes.resize(rounded_up(bytes.size(), field.alignment));
      for (const Pointer& pointer : field.value.pointers)
        whole.value.pointers.push_back({std::ssize(bytes) + pointer.at, pointer.buffer, pointer.offset});
      bytes.insert(bytes.end(), field.value.bytes.begin(), field.value.bytes.end());
      whole.alignment = std::max(whole.alignment, field.alignment);
    }
    bytes.resize(std::max<std::size_t>(rounded_up(bytes.size(), whole.alignment), 1));
    if (!argument.in_memory) return whole;
    return pointer_into(workload.add({.contents = {name, StoredBytes::owning(std::move(bytes))},
                                      .pointers = std::move(whole.value.pointers)}),
                        0);
  }
};

Returned how_returned(const Case& single, const RunOptions& options) {
  const bool may_be_sparse = options.sparse_outputs || output_elements(single) > limits::kOutputElements;
  return may_be_sparse && has_sparse_output(single) ? Returned::Touched : Returned::Whole;
}

}  // namespace

void add_launches(Workload& workload, const UserKernel& first, std::span<const BufferId> outputs, Index cells) {
  for (const UserKernel* kernel : launches_of(first)) {
    Launch launch{
        .code = KernelFile{kernel->language, kernel->path, kernel->flags, kernel->include_folders, kernel->arch},
        .entry = kernel->entry,
        .convention = kernel->convention,
        .grid = kernel->grid,
        .block = kernel->block,
        .shared_bytes = kernel->shared_bytes,
        .cooperative = kernel->cooperative};
    std::uint64_t more_steps = kStepsACell * static_cast<std::uint64_t>(cells);
    for (const Index blocks : kernel->grid) more_steps /= static_cast<std::uint64_t>(std::max<Index>(blocks, 1));
    launch.step_limit += more_steps;
    for (const Argument& argument : kernel->arguments) {
      const ArgumentLayout layout{workload, outputs, "arg_" + std::to_string(launch.arguments.size())};
      launch.arguments.push_back(std::visit(layout, argument).value);
    }
    workload.launches.push_back(std::move(launch));
  }
}

CaseWorkload workload_of(const Case& c, const RunOptions& options) {
  CaseWorkload made;
  Workload& workload = made.workload;
  for (const Buffer& buffer : c.buffers) workload.add({buffer});
  for_each_output(c, [&](const Case& single) {
    const BufferId id = made.outputs.emplace_back(single.output.buffer ? *single.output.buffer : workload.add({}));
    workload.buffers[static_cast<std::size_t>(id)] = {initial_output(single), how_returned(single, options)};
  });
  if (c.kernel) add_launches(workload, *c.kernel, made.outputs, all_cells(c));
  return made;
}

Observed observed_of(const Workload& workload, std::span<const BufferId> outputs, Ran ran, bool count_loads) {
  Observed observed{.faults = std::move(ran.faults), .notes = std::move(ran.notes)};
  const auto is_of_an_input = [&](const LoadCount& count) {
    return workload.buffers[static_cast<std::size_t>(count.buffer)].returned == Returned::Nothing;
  };
  if (count_loads) std::ranges::copy_if(ran.loads, std::back_inserter(observed.loads), is_of_an_input);
  ran.returned.resize(workload.buffers.size());
  const auto first = static_cast<std::size_t>(outputs.front());
  if (outputs.size() == 1 && workload.buffers[first].returned == Returned::Whole) {
    std::vector<Patch>& whole = ran.returned[first];
    observed.output = whole.empty() ? workload.buffers[first].contents.read_all() : std::move(whole.front().bytes);
    return observed;
  }
  for (const BufferId output : outputs) observed.pieces.push_back(ran.returned[static_cast<std::size_t>(output)]);
  return observed;
}

}  // namespace tile_verify::workload
