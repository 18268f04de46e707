#include "ptx/type.hpp"

#include <array>

namespace tile_verify::ptx {
namespace {

struct TypeFacts {
  std::string_view name;
  int bits;
  Type element;
};

using enum Type;

// In the order of the enumeration.
constexpr std::array<TypeFacts, 35> kTypeFacts{{
    {"pred", 1, Pred},    {"b8", 8, B8},        {"b16", 16, B16},     {"b32", 32, B32},    {"b64", 64, B64},
    {"u8", 8, U8},        {"u16", 16, U16},     {"u32", 32, U32},     {"u64", 64, U64},    {"s8", 8, S8},
    {"s16", 16, S16},     {"s32", 32, S32},     {"s64", 64, S64},     {"f16", 16, F16},    {"bf16", 16, BF16},
    {"tf32", 32, TF32},   {"f32", 32, F32},     {"f64", 64, F64},     {"e4m3", 8, E4M3},   {"e5m2", 8, E5M2},
    {"e2m3", 8, E2M3},    {"e3m2", 8, E3M2},    {"e2m1", 4, E2M1},    {"ue8m0", 8, UE8M0}, {"u16x2", 32, U16},
    {"s16x2", 32, S16},   {"f16x2", 32, F16},   {"bf16x2", 32, BF16}, {"f32x2", 64, F32},  {"e4m3x2", 16, E4M3},
    {"e5m2x2", 16, E5M2}, {"e2m3x2", 16, E2M3}, {"e3m2x2", 16, E3M2}, {"e2m1x2", 8, E2M1}, {"ue8m0x2", 16, UE8M0},
}};

const TypeFacts& facts_of(Type type) { return kTypeFacts[static_cast<std::size_t>(type)]; }

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  for (std::size_t i = 0; i < kTypeFacts.size(); ++i) {
    if (kTypeFacts[i].name == name) return static_cast<Type>(i);
  }
  return std::nullopt;
}

std::string_view name_of(Type type) { return facts_of(type).name; }
int bits_of(Type type) { return facts_of(type).bits; }
Type element_of(Type type) { return facts_of(type).element; }

std::optional<StateSpace> space_named(std::string_view name) {
  if (name == "global") return StateSpace::Global;
  if (name == "shared" || name == "shared::cta" || name == "shared::cluster") return StateSpace::Shared;
  if (name == "local") return StateSpace::Local;
  if (name == "const") return StateSpace::Const;
  if (name == "param" || name == "param::entry" || name == "param::func") return StateSpace::Param;
  return std::nullopt;
}

}  // namespace tile_verify::ptx
