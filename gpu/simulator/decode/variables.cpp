#include "decode/variables.hpp"

#include "decode/addresses.hpp"
#include "ptx/entry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

namespace tile_verify::ptx {
namespace {

// No power of two, so that no lost bit of an address leads from one variable into another.
constexpr std::uint64_t kGap = 0x13D0400;
constexpr std::uint64_t kVariableAlignment = 1024;

bool is_static(const Declaration& variable) {
  return variable.space == StateSpace::Global || variable.space == StateSpace::Const;
}

}  // namespace

void require_plain(const Declaration& variable) {
  if (variable.is_opaque || variable.is_extern) {
    throw Unsupported(fmt::format("the external or opaque variable {} is not implemented", plain_name(variable.name)));
  }
}

void require_room(bool fits, const Declaration& variable) {
  if (!fits) throw Unsupported(fmt::format("there is no room for the variable {}", plain_name(variable.name)));
}

StaticVariables::StaticVariables(const Module& module, std::uint32_t slot)
    : module_(module), start_(module_address(slot)) {
  for (const auto& [name, variable] : module.variables()) {
    if (is_static(variable)) addresses_[variable.name.data()] = next_address(variable);
  }
}

std::uint64_t StaticVariables::next_address(const Declaration& variable) {
  const std::uint64_t offset = aligned_up(used_ + kGap, kVariableAlignment);
  require_room(variable.size < kModuleBytes && offset + variable.size < kModuleBytes / 2, variable);
  used_ = offset + variable.size;
  return start_ + offset + (variable.space == StateSpace::Const ? kModuleBytes / 2 : 0);
}

Symbol StaticVariables::place(const Declaration& variable) {
  if (const auto found = symbols_.find(variable.name.data()); found != symbols_.end()) return found->second;
  // A module's local variable would outlive the scope that first names it.
  if (!is_static(variable)) {
    throw Unsupported(fmt::format("this use of the module's variable {} is not implemented", variable.name));
  }
  require_plain(variable);
  const auto known = addresses_.find(variable.name.data());
  const std::uint64_t address = known == addresses_.end() ? next_address(variable) : known->second;
  placed_.push_back(
      {plain_name(variable.name), address, variable.size, variable.space == StateSpace::Const, variable.initial});
  relocations_.push_back(variable.relocations);
  return symbols_[variable.name.data()] = {variable.space, address};
}

void StaticVariables::relocate(std::size_t index) {
  for (const Relocation& relocation : std::exchange(relocations_[index], {})) {
    const Declaration* target = module_.variable(relocation.symbol);
    if (!target && !module_.function(relocation.symbol)) {
      throw Unsupported(fmt::format("the address of {} is not implemented", plain_name(relocation.symbol)));
    }
    const std::uint64_t address =
        (target ? place(*target).address : function_address(relocation.symbol)) + relocation.addend;
    std::vector<std::uint8_t>& initial = placed_[index].initial;
    initial.resize(std::max(initial.size(), relocation.offset + relocation.bytes));
    for (int i = 0; i < relocation.bytes; ++i) {
      initial[relocation.offset + i] = static_cast<std::uint8_t>(address >> relocation.shift >> 8 * i);
    }
  }
}

std::vector<Variable> StaticVariables::finish() {
  for (std::size_t index = 0; index < placed_.size(); ++index) relocate(index);
  return std::move(placed_);
}

std::uint32_t shared_tag(std::size_t index) {
  return static_cast<std::uint32_t>(std::min<std::size_t>(index + 1, kSharedTags - 1));
}

Symbol SharedVariables::declare(const Declaration& variable, bool in_function) {
  if (variable.is_extern) {
    Declared& dynamic = declared_[kDynamicShared];
    dynamic.name = variable.name;
    dynamic.alignment = std::max(dynamic.alignment, variable.alignment);
    require_room(dynamic.alignment <= kReservedSharedBytes * std::uint64_t{16}, variable);
    return {StateSpace::Shared, kDynamicShared};
  }
  require_plain(variable);
  require_room(std::max(variable.size, variable.alignment) <= kMostSharedBytes, variable);
  const auto [found, is_new] = numbers_.try_emplace(variable.name.data(), declared_.size());
  if (is_new) declared_.push_back({variable.name, variable.size, variable.alignment, in_function});
  return {StateSpace::Shared, found->second};
}

void SharedVariables::lay_out(Program& program) {
  std::vector<Declared*> statics;
  for (Declared& variable : std::span(declared_).subspan(kDynamicShared + 1)) {
    if (variable.is_used) statics.push_back(&variable);
  }
  std::ranges::sort(statics, [](const Declared* a, const Declared* b) {
    return a->in_function != b->in_function ? a->in_function : std::less{}(a->name.data(), b->name.data());
  });
  const auto put = [&](Declared& variable, std::size_t index, std::string name, std::uint64_t storage) {
    program.shared[index] = {std::move(name), variable.size, storage};
    variable.address = shared_address(shared_tag(index), static_cast<std::uint32_t>(storage));
    return storage + variable.size;
  };
  program.shared.resize(kDynamicShared + 1 + statics.size());
  declared_[kReservedShared].size = kReservedSharedBytes;
  std::uint64_t end = put(declared_[kReservedShared], kReservedShared, "reserved shared memory", 0);
  std::size_t index = kDynamicShared;
  for (Declared* variable : statics) {
    end = put(*variable, ++index, plain_name(variable->name), aligned_up(end, variable->alignment));
    require_room(end <= kReservedSharedBytes + kMostSharedBytes, {.name = variable->name});
  }
  program.shared_bytes = end - kReservedSharedBytes;
  Declared& dynamic = declared_[kDynamicShared];
  put(dynamic, kDynamicShared, "dynamic shared memory", aligned_up(end, dynamic.alignment));
  // Without shared memory, Triton's mark is a fixed block and a scratch pointer that comes last.
  const Function& entry = *program.entry;
  const bool has_its_signature =
      entry.required_block && !entry.parameters.empty() && entry.parameters.back().is_pointer;
  program.is_tritons = dynamic.name == "global_smem" || (dynamic.name.empty() && statics.empty() && has_its_signature);
}

}  // namespace tile_verify::ptx
