// A program under construction: its operations, virtual registers, constants and variables.
#pragma once

#include "decode/variables.hpp"

#include <unordered_map>

namespace tile_verify::ptx {

class Builder {
 public:
  Builder(const Module& module, std::uint32_t module_slot, const Function& entry);

  Program& program() { return program_; }
  std::uint32_t next_op() const { return static_cast<std::uint32_t>(program_.ops.size()); }
  std::uint32_t site() const { return static_cast<std::uint32_t>(program_.sites.size() - 1); }

  Slot new_register(int bits);
  int width_of(Slot slot) const { return is_constant(slot) ? 64 : widths_[index_of(slot)]; }
  Slot constant(std::uint64_t value);
  Slot carry();

  void begin_instruction(const Site& site);
  Op& emit(OpKind kind, std::span<const Slot> results, std::span<const Slot> sources);

  // ptxas may fuse a product that has no rounding suffix into a sum.
  void mark_fusable(Slot product, std::uint32_t site) { products_[product] = site; }
  std::optional<std::uint32_t> fusable_site(Slot value) const;

  Symbol place(const Declaration& variable);
  std::optional<Symbol> module_variable(std::string_view name);
  Slot address_of(Symbol symbol, std::int64_t displacement = 0);  // A constant.
  // Local variables are a stack: those placed after a mark share their bytes with later ones.
  std::uint64_t local_mark() const { return local_top_; }
  void release_locals(std::uint64_t mark) { local_top_ = mark; }

  Program finish();

 private:
  void mark_blind_reads();

  Program program_;
  std::vector<std::uint8_t> widths_;
  std::unordered_map<std::uint64_t, Slot> constants_;
  std::unordered_map<Slot, std::uint32_t> products_;
  StaticVariables statics_;
  SharedVariables shared_;
  std::vector<std::pair<Slot, Symbol>> shared_addresses_;  // Constants that lack their variable's address so far.
  std::optional<Slot> carry_;
  std::uint64_t local_top_ = 0;
  bool instruction_is_new_ = false;
};

// Renames virtual registers so that those never live together share one, and lists those read before written.
void allocate_registers(Program& program, std::size_t virtual_registers);

}  // namespace tile_verify::ptx
