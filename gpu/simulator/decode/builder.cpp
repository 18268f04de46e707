#include "decode/builder.hpp"

#include "decode/addresses.hpp"
#include "ptx/entry.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify::ptx {

std::string Program::source_of(std::uint32_t site) const {
  const Site& at = sites[site];
  const std::string_view file = module->source_file(at.own.file);
  if (at.own.line == 0 || file.empty()) return fmt::format("{}:{}", module->name(), at.ptx_line);
  return fmt::format("{}:{}", file, at.own.line);
}

std::string Program::describe(std::uint32_t site) const {
  return fmt::format("{} at {}", sites[site].opcode, source_of(site));
}

Builder::Builder(const Module& module, std::uint32_t module_slot, const Function& entry)
    : program_{.module = &module, .entry = &entry}, statics_(module, module_slot) {
  constant(0);
}

Slot Builder::new_register(int bits) {
  widths_.push_back(static_cast<std::uint8_t>(bits));
  return static_cast<Slot>(widths_.size() - 1);
}

Slot Builder::constant(std::uint64_t value) {
  const auto [found, is_new] =
      constants_.try_emplace(value, static_cast<Slot>(kConstantBit | program_.constants.size()));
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
  op.slots.resize(results.size() + sources.size());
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
  if (variable.space == StateSpace::Shared) return shared_.declare(variable, /*in_function=*/true);
  if (variable.space == StateSpace::Global || variable.space == StateSpace::Const) return statics_.place(variable);
  // The parameters of calls are local variables here.
  const std::uint64_t storage = aligned_up(local_top_, kWidestAccess);
  local_top_ = storage + variable.size;
  require_plain(variable);
  require_room(local_top_ <= kLargestSegment, variable);
  program_.locals.push_back({"", variable.size, storage});
  program_.local_bytes = std::max(program_.local_bytes, local_top_);
  return {StateSpace::Local, segment_address(program_.locals.size() - 1)};
}

std::optional<Symbol> Builder::module_variable(std::string_view name) {
  const Declaration* variable = program_.module->variable(name);
  if (!variable) return std::nullopt;
  if (variable->space == StateSpace::Shared) return shared_.declare(*variable, /*in_function=*/false);
  return statics_.place(*variable);
}

Slot Builder::address_of(Symbol symbol, std::int64_t displacement) {
  if (symbol.space != StateSpace::Shared) return constant(symbol.address + displacement);
  shared_.use(symbol);
  const auto slot = static_cast<Slot>(kConstantBit | program_.constants.size());
  program_.constants.emplace_back().fill(displacement);
  shared_addresses_.emplace_back(slot, symbol);
  return slot;
}

void Builder::mark_blind_reads() {
  std::vector<bool> is_read(widths_.size());
  for (const Op& op : program_.ops) {
    for (const Slot source : op.sources()) {
      if (!is_constant(source)) is_read[index_of(source)] = true;
    }
  }
  for (Op& op : program_.ops) {
    op.order.is_blind = std::ranges::none_of(op.results(), [&](Slot result) { return is_read[index_of(result)]; });
  }
}

Program Builder::finish() {
  program_.variables = statics_.finish();
  shared_.lay_out(program_);
  for (const auto& [slot, symbol] : shared_addresses_) {
    Lanes& address = program_.constants[index_of(slot)];
    address.fill(address[0] + shared_.address_of(symbol));
  }
  mark_blind_reads();
  allocate_registers(program_, widths_.size());
  return std::move(program_);
}

}  // namespace tile_verify::ptx
