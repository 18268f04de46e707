// What the references are written in.
#pragma once

#include "snippets/snippet.hpp"

#include <cstring>

namespace tile_verify::ptx::snippets {

using enum Type;
using R = const Row&;
using u64 = std::uint64_t;
using u32 = std::uint32_t;
using u16 = std::uint16_t;
using s64 = std::int64_t;
using s32 = std::int32_t;
using s16 = std::int16_t;
using Huge = __int128_t;

template <class T>
T as(u64 bits) {
  T value;
  std::memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

template <class T>
u64 bits(T value) {
  u64 result = 0;
  std::memcpy(&result, static_cast<const void*>(&value), sizeof(T));
  return result;
}

// Adds snippets of the form "OPCODE d, a, b;".
struct Table {
  Snippets snippets;

  Snippet& add(const std::string& opcode, std::vector<Type> types, Reference reference, int architecture = 80) {
    const std::string operands = std::string(" d, a, b, c").substr(0, 3 * types.size() - 1);
    return add_body(opcode + operands + ";", std::move(types), reference, architecture);
  }

  Snippet& add_body(std::string body, std::vector<Type> types, Reference reference, int architecture = 80) {
    return snippets.emplace_back(Snippet{std::move(body), std::move(types), reference, architecture});
  }

  // Once for each rounding mode, whose name takes the place of "#".
  void add_rounded(const std::string& opcode, const std::vector<Type>& types, Reference reference) {
    for (const auto& [name, mode] :
         {std::pair{"rn", FE_TONEAREST}, {"rz", FE_TOWARDZERO}, {"rm", FE_DOWNWARD}, {"rp", FE_UPWARD}}) {
      add(std::string(opcode).replace(opcode.find('#'), 1, name), types, reference).host_rounding = mode;
    }
  }
};

// The same reference on both halves of each source.
template <auto Half>
u64 halves(R r) {
  return (Half(Row{r.a & 0xFFFF, r.b & 0xFFFF, r.c & 0xFFFF}) & 0xFFFF) | Half(Row{r.a >> 16, r.b >> 16, r.c >> 16})
                                                                              << 16;
}

inline std::string suffix(Type type) { return "." + std::string(name_of(type)); }

}  // namespace tile_verify::ptx::snippets
