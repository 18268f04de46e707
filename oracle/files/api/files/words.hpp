// How a case file spells each enumeration, in the order of its values.
#pragma once

#include <array>
#include <string_view>

namespace tile_verify::words {

template <class... Word>
constexpr auto list(Word... word) {
  return std::array<std::string_view, sizeof...(Word)>{word...};
}

inline constexpr auto kScopes = list("walk", "cube", "plane", "unit");
inline constexpr auto kSpreads = list("contiguous", "interleaved");
inline constexpr auto kGridDims = list("x", "y", "z");
inline constexpr auto kSwizzles = list("row", "col");
inline constexpr auto kBoundaries = list("zero", "clamp");
inline constexpr auto kGuards = list("checked", "proved");
inline constexpr auto kDeliveries = list("sync", "async", "bulk");
inline constexpr auto kOutputTypes = list("f32", "f16", "bf16", "code");
inline constexpr auto kMasked = list("zero", "untouched", "code_zero");
inline constexpr auto kInitials = list("unwritten", "zero");
inline constexpr auto kScalarTypes = list("i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64");
inline constexpr auto kConventions = list("cuda", "triton");

inline constexpr auto kFamilyKeys = list("variables", "require");

// The types whose values a buffer may list.
inline constexpr auto kValueTypes = list("i8", "i16", "i32", "i64", "u8", "u16", "u32", "f32");

// JSON has no NaN, so a float may be written as its bits: "bits:7fc00000".
inline constexpr std::string_view kBitsPrefix = "bits:";

}  // namespace tile_verify::words
