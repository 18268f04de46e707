// What follows a state space: the declaration of a variable or a parameter.
#pragma once

#include "ptx/lexer.hpp"

#include <vector>

namespace tile_verify::ptx {

// An address inside an initializer.
struct Relocation {
  std::uint64_t offset = 0;  // Where it is stored.
  int bytes = 8;
  int shift = 0;  // In bits. "0xFF00(x)" stores one byte of an address.
  std::string_view symbol;
  std::int64_t addend = 0;
  bool generic = false;
};

struct Declaration {
  std::string_view name;
  StateSpace space = StateSpace::Global;
  Type type = Type::B8;
  std::uint64_t size = 0;  // In bytes; 0 for "x[]".
  std::uint64_t alignment = 1;
  bool is_array = false;
  bool is_pointer = false;  // Marked ".ptr".
  bool is_extern = false;
  bool in_register = false;           // A function's ".reg" parameter.
  bool is_opaque = false;             // A texture, or some other kind that cannot be used here.
  std::vector<std::uint8_t> initial;  // The rest is zero.
  std::vector<Relocation> relocations;
};

// Reads the attributes and the type, which the names of one statement share.
Declaration parse_attributes(Lexer& lexer, StateSpace space);
// Reads one name, with its dimensions and its initializer.
Declaration parse_declarator(Lexer& lexer, Declaration attributes);

constexpr std::uint64_t aligned_up(std::uint64_t offset, std::uint64_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

}  // namespace tile_verify::ptx
