// Turns a function of one thread's values into a rule over a warp's registers.
#pragma once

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
    return std::isnan(value) ? 0x7FFFFFFF : std::bit_cast<u32>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<u64>(value);
  } else {
    return static_cast<u64>(value);
  }
}

// F takes up to three values, and may take the Mode after them.
template <auto F>
struct Lanewise;

template <class Result, class... Arguments, Result (*F)(Arguments...)>
struct Lanewise<F> {
  template <std::size_t... I>
  static u64 one(const std::array<u64, 4>& values, Mode mode, std::index_sequence<I...> /*places*/) {
    return to_lane(F(from_lane<Arguments>(values[I], mode)...));
  }

  [[gnu::flatten]] static void all(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c, Mask lanes,
                                   Mode mode) {
    constexpr std::index_sequence_for<Arguments...> kPlaces;
    if (lanes == kAllLanes) {
      Lanes fresh;  // The result may be a source too, which would keep the compiler from vectorizing.
      for (int lane = 0; lane < kWarpSize; ++lane) fresh[lane] = one({a[lane], b[lane], c[lane]}, mode, kPlaces);
      result = fresh;
    } else {
      for (const int lane : LanesOf{lanes}) result[lane] = one({a[lane], b[lane], c[lane]}, mode, kPlaces);
    }
  }
};

template <auto F>
constexpr Rule rule(Flow flow = Flow::Whole, u8 steering = 0) {
  return {Lanewise<F>::all, flow, steering};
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
