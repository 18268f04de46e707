// Turns a function of one thread's values into a rule over a warp's registers.
#pragma once

#include "decode/wide.hpp"
#include "instructions/families.hpp"

#include <cmath>
#include <type_traits>

namespace tile_verify::ptx {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

template <class T>
inline constexpr u32 kBits = 8 * sizeof(T);

template <class T>
T from_lane(u64 bits, [[maybe_unused]] Mode mode) {
  if constexpr (std::is_same_v<T, Mode>) {
    return mode;
  } else if constexpr (std::is_same_v<T, bool>) {
    return (bits & 1) != 0;
  } else if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<u32>(bits));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(bits);
  } else {
    return static_cast<T>(bits);
  }
}

// A signed value is extended, so that it is right in a register of any width. A GPU's f32 results have one NaN.
template <class T>
u64 to_lane(T value) {
  if constexpr (std::is_same_v<T, float>) {
    const auto bits = std::bit_cast<u32>(value);
    const u32 is_nan = -static_cast<u32>(static_cast<s32>(bits & 0x7FFFFFFF) > 0x7F800000);  // Without a branch.
    return (bits & ~is_nan) | is_nan >> 1;
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<u64>(value);
  } else {
    return static_cast<u64>(value);
  }
}

// The low words of a register's lanes, in the order 0, 16, 1, 17 and so on. A vector makes that without a shuffle.
using LowWords = std::array<u32, kWarpSize>;
inline constexpr int kHalfWarp = kWarpSize / 2;

[[gnu::always_inline]] inline LowWords low_words_of(const Lanes& lanes) {
  std::array<u64, kHalfWarp> pairs;
  TILE_VERIFY_INDEPENDENT_LANES
  for (int i = 0; i < kHalfWarp; ++i) pairs[i] = (lanes[i] & 0xFFFFFFFF) | lanes[i + kHalfWarp] << 32;
  return std::bit_cast<LowWords>(pairs);
}

template <bool IsSigned>
[[gnu::always_inline]] inline void set_low_words(Lanes& lanes, const LowWords& words) {
  constexpr u64 kSign = IsSigned ? u64{1} << 31 : 0;
  const auto pairs = std::bit_cast<std::array<u64, kHalfWarp>>(words);
  TILE_VERIFY_INDEPENDENT_LANES
  for (int i = 0; i < kHalfWarp; ++i) {
    lanes[i] = ((pairs[i] & 0xFFFFFFFF) ^ kSign) - kSign;
    lanes[i + kHalfWarp] = (pairs[i] >> 32 ^ kSign) - kSign;
  }
}

// F takes up to three values, and may take the Mode after them. GCC vectorizes a long one only if it is always_inline.
template <auto F>
struct Lanewise;

template <class Result, class... Arguments, Result (*F)(Arguments...)>
struct Lanewise<F> {
  template <std::size_t... I>
  static u64 one(const std::array<u64, 4>& values, Mode mode, std::index_sequence<I...> /*places*/) {
    return to_lane(F(from_lane<Arguments>(values[I], mode)...));
  }

  [[gnu::always_inline]] static void all(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c, Mask lanes,
                                         Mode mode) {
    constexpr std::index_sequence_for<Arguments...> kPlaces;
    if (lanes == kAllLanes && sizeof(Result) <= 4 && ((sizeof(Arguments) <= 4) && ...)) {
      const LowWords x = low_words_of(a);
      const LowWords y = low_words_of(b);
      const LowWords z = low_words_of(c);
      LowWords words;
      TILE_VERIFY_INDEPENDENT_LANES
      for (int i = 0; i < kWarpSize; ++i) words[i] = static_cast<u32>(one({x[i], y[i], z[i]}, mode, kPlaces));
      set_low_words<std::is_integral_v<Result> && std::is_signed_v<Result>>(result, words);
    } else if (lanes == kAllLanes) {
      // The result may be a source too, but only lane for lane.
      TILE_VERIFY_INDEPENDENT_LANES
      for (int lane = 0; lane < kWarpSize; ++lane) result[lane] = one({a[lane], b[lane], c[lane]}, mode, kPlaces);
    } else {
      for (const int lane : LanesOf{lanes}) result[lane] = one({a[lane], b[lane], c[lane]}, mode, kPlaces);
    }
  }

  [[gnu::flatten, gnu::noinline]] static void plain(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c,
                                                    Mask lanes, Mode mode) {
    all(result, a, b, c, lanes, mode);
  }
  [[gnu::flatten, TILE_VERIFY_WIDE]] static void wide(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c,
                                                      Mask lanes, Mode mode) {
    all(result, a, b, c, lanes, mode);
  }

  // One that looks at its modifiers seldom vectorizes.
  static constexpr bool kIsSimple = !(std::is_same_v<Arguments, Mode> || ...);
};

template <auto F, bool IsSimple = Lanewise<F>::kIsSimple>
constexpr Rule rule(Flow flow = Flow::Whole, u8 steering = 0) {
  if constexpr (IsSimple) return {Lanewise<F>::plain, flow, steering, Lanewise<F>::wide};
  return {Lanewise<F>::plain, flow, steering};
}

inline constexpr u8 kSecondSteers = 2;
inline constexpr u8 kThirdSteers = 4;

// Calls `choose` with a value of the C++ type that stands for an integer type of 16 bits or more.
template <class Choose>
auto for_integer(Instruction& in, Type type, const Choose& choose) {
  switch (type) {
    case Type::B16:
    case Type::U16: return choose(u16{});
    case Type::B32:
    case Type::U32: return choose(u32{});
    case Type::B64:
    case Type::U64: return choose(u64{});
    case Type::S16: return choose(s16{});
    case Type::S32: return choose(s32{});
    case Type::S64: return choose(s64{});
    default: in.unsupported();
  }
}

// The low `bits` of a value, extended.
constexpr u64 extended(u64 value, u32 bits, bool is_signed) {
  const u64 sign = is_signed ? u64{1} << (bits - 1) : 0;
  return ((value & low_bits(bits)) ^ sign) - sign;
}

}  // namespace tile_verify::ptx
