// PTX's types and state spaces.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tile_verify::ptx {

// clang-format off
enum class Type : std::uint8_t {
  Pred, B8, B16, B32, B64, U8, U16, U32, U64, S8, S16, S32, S64,
  F16, BF16, TF32, F32, F64, E4M3, E5M2, E2M3, E3M2, E2M1, UE8M0,
  U16x2, S16x2, F16x2, BF16x2, F32x2, E4M3x2, E5M2x2, E2M3x2, E3M2x2, E2M1x2, UE8M0x2,
};
// clang-format on

std::optional<Type> type_named(std::string_view name);  // Without the dot.
std::string_view name_of(Type type);
int bits_of(Type type);      // The room that it takes: 8 for a 6-bit float.
Type element_of(Type type);  // Of a pair; otherwise the type itself.

inline int bytes_of(Type type) { return (bits_of(type) + 7) / 8; }
constexpr bool is_pair(Type type) { return type >= Type::U16x2; }
constexpr bool is_untyped(Type type) { return type >= Type::B8 && type <= Type::B64; }
constexpr bool is_integer(Type type) { return type >= Type::B8 && type <= Type::S64; }
constexpr bool is_signed(Type type) { return type >= Type::S8 && type <= Type::S64; }
constexpr bool is_float(Type type) { return type >= Type::F16 && type <= Type::UE8M0; }

constexpr std::uint64_t low_bits(std::uint64_t count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

enum class StateSpace : std::uint8_t { Generic, Global, Shared, Local, Const, Param };

std::optional<StateSpace> space_named(std::string_view name);  // Without the dot.

}  // namespace tile_verify::ptx
