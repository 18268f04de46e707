// Gives addresses to the global, constant and shared variables that a kernel names.
#pragma once

#include "decode/program.hpp"

#include <unordered_map>

namespace tile_verify::ptx {

struct Symbol {
  StateSpace space = StateSpace::Global;
  std::uint64_t address = 0;  // In that space. A shared variable has a number here: ask Builder::address_of.
};

// These throw Unsupported.
void require_plain(const Declaration& variable);
void require_room(bool fits, const Declaration& variable);

// A module's variable has one address in all of the module's kernels.
class StaticVariables {
 public:
  StaticVariables(const Module& module, std::uint32_t slot);

  Symbol place(const Declaration& variable);
  std::vector<Variable> finish();  // Those placed, and those that their initial values point to.

 private:
  std::uint64_t next_address(const Declaration& variable);
  void relocate(std::size_t index);

  const Module& module_;
  std::uint64_t start_;
  std::uint64_t used_ = 0;
  std::unordered_map<const char*, std::uint64_t> addresses_;  // By where the name is declared.
  std::unordered_map<const char*, Symbol> symbols_;
  std::vector<Variable> placed_;
  std::vector<std::vector<Relocation>> relocations_;  // For each of those.
};

// As ptxas lays them out: functions' variables, then the module's, each at its own alignment, and then dynamic shared
// memory. One that is never used takes no room.
class SharedVariables {
 public:
  static constexpr Symbol kReserved{StateSpace::Shared, kReservedShared};

  Symbol declare(const Declaration& variable, bool in_function);
  void use(Symbol symbol) { declared_[symbol.address].is_used = true; }
  void lay_out(Program& program);
  std::uint32_t address_of(Symbol symbol) const { return declared_[symbol.address].address; }

 private:
  struct Declared {
    std::string_view name;
    std::uint64_t size = 0;
    std::uint64_t alignment = 1;
    bool in_function = false;
    bool is_used = false;
    std::uint32_t address = 0;
  };

  std::vector<Declared> declared_{{}, {.alignment = 16}};
  std::unordered_map<const char*, std::size_t> numbers_;  // By where the name is declared.
};

// The tag of the variable at this place in a program's list. The last tag serves all that are left.
std::uint32_t shared_tag(std::size_t index);

}  // namespace tile_verify::ptx
