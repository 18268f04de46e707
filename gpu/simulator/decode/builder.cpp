#include "decode/builder.hpp"

#include "ptx/entry.hpp"
#include "simulator/decode/addresses.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify::ptx {
namespace {

constexpr std::uint64_t kMostStaticBytes = 256 << 20;
constexpr std::size_t kMostSegments = 4095;  // So that their addresses fit 32 bits.

void require_room(bool fits, const Declaration& variable) {
  if (!fits) throw Unsupported(fmt::format("there is no room for the variable {}", plain_name(variable.name)));
}

}  // namespace

std::string Program::source_of(std::uint32_t site) const {
  const Site& at = sites[site];
  const std::string_view file = module->source_file(at.own.file);
  if (at.own.line == 0 || file.empty()) return fmt::format("{}:{}", module->name(), at.ptx_line);
  return fmt::format("{}:{}", file, at.own.line);
}

std::string Program::describe(std::uint32_t site) const {
  return fmt::format("{} at {}", sites[site].opcode, source_of(site));
}

Builder::Builder(const Module& module, const Function& entry) : program_{.module = &module, .entry = &entry} {
  constant(0);
  program_.shared.push_back({.name = "dynamic shared memory"});
}

Slot Builder::new_register(int bits) {
  widths_.push_back(static_cast<std::uint8_t>(bits));
  return static_cast<Slot>(widths_.size() - 1);
}

Slot Builder::constant(std::uint64_t value) {
  const auto [found, is_new] = constants_.try_emplace(value, static_cast<Slot>(kConstantBit | constants_.size()));
  if (is_new) program_.constants.emplace_back().fill(value);
  return found->second;
}

Slot Builder::carry() {
  if (!carry_) carry_ = new_register(1);
  return *carry_;
}

void Builder::begin_instruction(const Site& site) {
  if (std::max(program_.ops.size(), program_.sites.size() + 1) >= kMostOps) {
    throw Unsupported(fmt::format("with its calls inlined, the kernel has over {} operations", kMostOps));
  }
  program_.sites.push_back(site);
  instruction_is_new_ = true;
}

Op& Builder::emit(OpKind kind, std::span<const Slot> results, std::span<const Slot> sources) {
  Op& op = program_.ops.emplace_back();
  op.kind = kind;
  op.site = site();
  op.starts_instruction = std::exchange(instruction_is_new_, false);
  op.result_count = static_cast<std::uint8_t>(results.size());
  op.source_count = static_cast<std::uint8_t>(sources.size());
  std::ranges::copy(sources, std::ranges::copy(results, op.slots.begin()).out);
  if (!results.empty()) op.result_bits = static_cast<std::uint8_t>(width_of(results[0]));
  for (const Slot result : results) products_.erase(result);
  return op;
}

std::optional<std::uint32_t> Builder::fusable_site(Slot value) const {
  const auto found = products_.find(value);
  return found == products_.end() ? std::nullopt : std::optional(found->second);
}

Symbol Builder::place(const Declaration& variable) {
  if (variable.space == StateSpace::Shared && variable.is_extern) return {StateSpace::Shared, segment_address(0)};
  if (variable.is_opaque || variable.is_extern) {
    throw Unsupported(fmt::format("the external or opaque variable {} is not implemented", plain_name(variable.name)));
  }
  if (variable.space == StateSpace::Global || variable.space == StateSpace::Const) return place_static(variable);
  // The parameters of calls are local variables here.
  const bool is_shared = variable.space == StateSpace::Shared;
  std::vector<Segment>& segments = is_shared ? program_.shared : program_.locals;
  std::uint64_t& top = is_shared ? program_.shared_bytes : local_top_;
  const std::uint64_t storage = aligned_up(top, kWidestAccess);
  top = storage + variable.size;
  require_room(top <= kLargestSegment && (!is_shared || segments.size() < kMostSegments), variable);
  segments.push_back({is_shared ? plain_name(variable.name) : "", variable.size, storage});
  program_.local_bytes = std::max(program_.local_bytes, local_top_);
  return {is_shared ? StateSpace::Shared : StateSpace::Local, segment_address(segments.size() - 1)};
}

Symbol Builder::place_static(const Declaration& variable) {
  const bool is_const = variable.space == StateSpace::Const;
  std::vector<Segment>& segments = is_const ? program_.consts : program_.globals;
  static_bytes_ += variable.size;
  require_room(static_bytes_ <= kMostStaticBytes && segments.size() < kMostSegments &&
                   (!is_const || variable.size <= kLargestSegment),
               variable);
  const Symbol placed{variable.space,
                      is_const ? segment_address(segments.size()) : global_variable_address(segments.size())};
  segments.push_back({plain_name(variable.name), variable.size, 0, variable.initial});
  segments.back().initial.resize(variable.size);
  if (!variable.relocations.empty()) to_relocate_.emplace_back(variable, placed);
  return placed;
}

std::optional<Symbol> Builder::module_variable(std::string_view name) {
  if (const auto found = module_variables_.find(name); found != module_variables_.end()) return found->second;
  const Declaration* variable = program_.module->variable(name);
  if (!variable) return std::nullopt;
  // A module's local variable would outlive the scope that first names it.
  if (variable->space == StateSpace::Local || variable->space == StateSpace::Param) {
    throw Unsupported(fmt::format("the module's own local variable {} is not implemented", name));
  }
  return module_variables_[name] = place(*variable);
}

void Builder::relocate(const Declaration& variable, Symbol placed) {
  for (const Relocation& relocation : variable.relocations) {
    const std::optional<Symbol> target = module_variable(relocation.symbol);
    if (!target) throw Unsupported(fmt::format("the address of {} is not implemented", plain_name(relocation.symbol)));
    const std::uint64_t address =
        target->address + relocation.addend + (relocation.generic ? window_of(target->space) : 0);
    Segment& segment = placed.space == StateSpace::Const ? program_.consts[placed.address >> kSegmentShift]
                                                         : program_.globals[global_variable_index(placed.address)];
    for (int i = 0; i < relocation.bytes; ++i) {
      segment.initial[relocation.offset + i] = static_cast<std::uint8_t>(address >> relocation.shift >> 8 * i);
    }
  }
}

Program Builder::finish() {
  while (!to_relocate_.empty()) {
    const auto [variable, placed] = std::move(to_relocate_.back());
    to_relocate_.pop_back();
    relocate(variable, placed);
  }
  allocate_registers(program_, widths_.size());
  return std::move(program_);
}

}  // namespace tile_verify::ptx
