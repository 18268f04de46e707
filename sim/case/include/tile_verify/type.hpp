// The types that a tensor's codes can have.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace tile_verify {

enum class Type : std::uint8_t {
  U1,
  U2,
  U4,
  U8,
  U16,
  U32,
  I2,
  I4,
  I8,
  I16,
  I32,
  I64,
  E2M1,
  E4M3,
  E5M2,
  E8M0,
  F16,
  BF16,
  F32,
  E4M3FNUZ,
  E5M2FNUZ
};

std::span<const Type> all_types();
std::string_view name_of(Type type);  // As a case file spells it.
std::optional<Type> type_named(std::string_view name);

constexpr int bits_of(Type type) {
  using enum Type;
  switch (type) {
    case U1: return 1;
    case U2:
    case I2: return 2;
    case U4:
    case I4:
    case E2M1: return 4;
    case U8:
    case I8:
    case E4M3:
    case E5M2:
    case E4M3FNUZ:
    case E5M2FNUZ:
    case E8M0: return 8;
    case U16:
    case I16:
    case F16:
    case BF16: return 16;
    case U32:
    case I32:
    case F32: return 32;
    case I64: return 64;
  }
  return 0;
}

namespace type_detail {

enum class TypeKind : std::uint8_t { Unsigned, Signed, Float };

// Without a default, so that the compiler asks for the kind of a new type.
constexpr TypeKind kind_of(Type type) {
  using enum Type;
  switch (type) {
    case U1:
    case U2:
    case U4:
    case U8:
    case U16:
    case U32: return TypeKind::Unsigned;
    case I2:
    case I4:
    case I8:
    case I16:
    case I32:
    case I64: return TypeKind::Signed;
    case E2M1:
    case E4M3:
    case E5M2:
    case E4M3FNUZ:
    case E5M2FNUZ:
    case E8M0:
    case F16:
    case BF16:
    case F32: break;
  }
  return TypeKind::Float;
}

}  // namespace type_detail

constexpr bool is_unsigned(Type type) { return type_detail::kind_of(type) == type_detail::TypeKind::Unsigned; }
constexpr bool is_integer(Type type) { return type_detail::kind_of(type) != type_detail::TypeKind::Float; }

// AMD's fp8: no infinity, and NaN in place of -0.
constexpr bool is_fnuz(Type type) { return type == Type::E4M3FNUZ || type == Type::E5M2FNUZ; }

// An f32 held as bits, so that -0 differs from +0 and a NaN equals itself.
struct F32 {
  std::uint32_t bits = 0;

  static constexpr F32 of(float value) { return {std::bit_cast<std::uint32_t>(value)}; }
  constexpr float value() const { return std::bit_cast<float>(bits); }
  bool operator==(const F32&) const = default;
};

}  // namespace tile_verify
