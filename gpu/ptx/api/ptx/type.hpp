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

enum class TypeKind : std::uint8_t { Predicate, Untyped, Unsigned, Signed, Float, Pair };

// clang-format off
constexpr TypeKind kind_of(Type type) {
  using enum Type;
  switch (type) {
    case Pred: break;
    case B8: case B16: case B32: case B64: return TypeKind::Untyped;
    case U8: case U16: case U32: case U64: return TypeKind::Unsigned;
    case S8: case S16: case S32: case S64: return TypeKind::Signed;
    case F16: case BF16: case TF32: case F32: case F64:
    case E4M3: case E5M2: case E2M3: case E3M2: case E2M1: case UE8M0: return TypeKind::Float;
    case U16x2: case S16x2: case F16x2: case BF16x2: case F32x2:
    case E4M3x2: case E5M2x2: case E2M3x2: case E3M2x2: case E2M1x2: case UE8M0x2: return TypeKind::Pair;
  }
  return TypeKind::Predicate;
}
// clang-format on

constexpr bool is_pair(Type type) { return kind_of(type) == TypeKind::Pair; }
constexpr bool is_untyped(Type type) { return kind_of(type) == TypeKind::Untyped; }
constexpr bool is_signed(Type type) { return kind_of(type) == TypeKind::Signed; }
constexpr bool is_integer(Type type) {
  return is_untyped(type) || is_signed(type) || kind_of(type) == TypeKind::Unsigned;
}
constexpr bool is_float(Type type) { return kind_of(type) == TypeKind::Float; }

constexpr std::uint64_t low_bits(std::uint64_t count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

enum class StateSpace : std::uint8_t { Generic, Global, Shared, Local, Const, Param };

std::optional<StateSpace> space_named(std::string_view name);  // Without the dot.

}  // namespace tile_verify::ptx
