#include "backends/entries.hpp"

#include <algorithm>
#include <tile_verify/refusal.hpp>

namespace tile_verify::backends {
namespace {

// How many Triton appends depends on its version.
constexpr std::size_t kMostScratchPointers = 2;

ptx::ValueKind kind_in_ptx(workload::ValueKind kind) {
  switch (kind) {
    case workload::ValueKind::Integer: return ptx::ValueKind::Integer;
    case workload::ValueKind::Float: return ptx::ValueKind::Float;
    case workload::ValueKind::Pointer: return ptx::ValueKind::Pointer;
    case workload::ValueKind::Struct: break;
  }
  return ptx::ValueKind::Struct;
}

bool only_scratch_is_missing(const ptx::Function& entry, std::size_t given) {
  const auto missing = std::span(entry.parameters).subspan(std::min(given, entry.parameters.size()));
  return !missing.empty() && missing.size() <= kMostScratchPointers &&
         std::ranges::all_of(missing, &ptx::Declaration::is_pointer);
}

std::uint32_t saturated(Index value) { return static_cast<std::uint32_t>(std::clamp<Index>(value, 0, UINT32_MAX)); }

ptx::Dim3 dim3_from(const std::array<Index, 3>& size) {
  return {saturated(size[0]), saturated(size[1]), saturated(size[2])};
}

}  // namespace

std::shared_ptr<const ptx::Module> Entries::module_of(const workload::Launch& launch) const {
  if (const auto* file = std::get_if<workload::KernelFile>(&launch.code))
    return files_.of({file->language, file->path, file->flags, file->include_folders, file->arch});
  const std::string_view text = std::get<workload::BuiltInText>(launch.code).ptx;
  return built_in_.get(text.data(),
                       [&] { return std::make_shared<const ptx::Module>(std::string(text), launch.entry); });
}

std::vector<Entry> Entries::of(const workload::Workload& workload) const {
  const std::vector<std::uint64_t> nowhere(workload.buffers.size());
  std::vector<Entry> entries;
  for (const workload::Launch& launch : workload.launches) {
    const std::shared_ptr<const ptx::Module> module = module_of(launch);
    const Entry& entry = entries.emplace_back(*found_.get({module, launch.entry}, [&] {
      return std::make_shared<const Entry>(Entry{module, &ptx::find_entry(*module, launch.entry)});
    }));
    // A mistake in the last launch is the user's to correct, whatever becomes of the first.
    ptx::check_shape(*entry.function, shape_of(launch));
    parameters_of(launch, *entry.function, nowhere);
  }
  return entries;
}

ptx::Shape shape_of(const workload::Launch& launch) {
  return {dim3_from(launch.grid), dim3_from(launch.block), saturated(launch.shared_bytes)};
}

Bytes parameters_of(const workload::Launch& launch, const ptx::Function& entry,
                    std::span<const std::uint64_t> addresses) {
  std::vector<ptx::ArgumentValue> values;
  values.reserve(entry.parameters.size());
  for (const workload::Value& argument : launch.arguments)
    values.push_back({kind_in_ptx(argument.kind), workload::bytes_of(argument, addresses)});
  if (launch.convention == CallConvention::Triton && only_scratch_is_missing(entry, values.size()))
    values.resize(entry.parameters.size(), ptx::ArgumentValue::of(ptx::ValueKind::Pointer, 0, 8));
  try {
    return ptx::pack_parameters(entry, values);
  } catch (const BadInput& error) {
    // Triton always states its block, and nvcc seldom does.
    if (!entry.required_block || !only_scratch_is_missing(entry, values.size())) throw;
    throw BadInput(std::string(error.what()) +
                   R"(; if it is Triton's, add "convention": "triton", which passes its scratch pointers)");
  }
}

}  // namespace tile_verify::backends
