// The usual float instructions in the CPU's own arithmetic, without branches, so that they vectorize. Each gives the
// bits that the general rule gives, or else says that it is unsure, and the general rule is asked.
#pragma once

#include "instructions/rounding.hpp"

namespace tile_verify::ptx::usual {

inline constexpr u32 kSign = 0x80000000;
inline constexpr u32 kInfinity = 0x7F800000;
inline constexpr u32 kLeastNormal = 0x00800000;
inline constexpr u32 kLeastNormalF16 = 0x38800000;

constexpr u32 all_if(bool condition) { return -static_cast<u32>(condition); }
constexpr u32 choose(bool condition, u32 a, u32 b) { return b ^ ((a ^ b) & all_if(condition)); }
constexpr u32 bits(float value) { return std::bit_cast<u32>(value); }
constexpr s32 magnitude(u32 value) { return static_cast<s32>(value & ~kSign); }
constexpr float number(u32 value) { return std::bit_cast<float>(value); }
constexpr u32 flush(u32 value) { return choose((value & kInfinity) == 0, value & kSign, value); }
constexpr bool is_nonzero_up_to(u32 value, u32 limit) { return (value & ~kSign) - 1 < limit; }

// No sure answer is this: a GPU's NaN has no sign.
inline constexpr u32 kUnsure = ~u32{0};

constexpr u32 with_one_nan(u32 value) { return choose(magnitude(value) > s32{kInfinity}, ~kSign, value); }

template <Type From>
constexpr u32 to_f32(u32 code) {
  if constexpr (From == Type::BF16) return code << 16;
  const auto rest = static_cast<s32>(code & 0x7FFF);
  const u32 normal = (static_cast<u32>(rest) << 13) + choose(rest >= 0x7C00, 224U << 23, 112U << 23);
  return (code << 16 & kSign) | choose(rest < 0x400, bits(static_cast<float>(rest) * 0x1p-24F), normal);
}

// To nearest even.
template <Type To>
constexpr u32 from_f32(u32 value) {
  const s32 size = magnitude(value);
  u32 code = 0;
  if constexpr (To == Type::BF16) {
    code = (value + 0x7FFF + (value >> 16 & 1)) >> 16;
  } else {
    const u32 normal = (static_cast<u32>(size) - (112U << 23) + 0xFFF + (value >> 13 & 1)) >> 13;
    // Adding a half leaves the subnormal's code in the low bits, rounded.
    const u32 subnormal = bits(number(size) + 0.5F) - bits(0.5F);
    code = (value >> 16 & 0x8000) |
           choose(size >= 0x47800000, 0x7C00, choose(size < s32{kLeastNormalF16}, subnormal, normal));
  }
  return choose(size > s32{kInfinity}, 0x7FFF, code);
}

// Whether a result is flushed depends on how it was rounded, which the CPU does not say.
template <float (*Operation)(float, float, float)>
u32 flushing(u32 a, u32 b, u32 c) {
  const u32 result = bits(Operation(number(flush(a)), number(flush(b)), number(flush(c))));
  return with_one_nan(result) | all_if(is_nonzero_up_to(result, kLeastNormal));
}

// A sum or a product in f32 may be rounded again. A fused result may not, if it fell on a tie.
template <float (*Operation)(float, float, float), Type T, bool IsFused>
u32 narrow(u32 a, u32 b, u32 c) {
  constexpr bool kIsF16 = T == Type::F16;
  constexpr u32 kTie = kIsF16 ? 0x1000 : 0x8000;
  const u32 result = bits(Operation(number(to_f32<T>(a)), number(to_f32<T>(b)), number(to_f32<T>(c))));
  const u32 is_tiny = all_if(is_nonzero_up_to(result, kIsF16 && IsFused ? kLeastNormalF16 : kLeastNormal));
  return from_f32<T>(result) | is_tiny | (IsFused ? all_if((result & (2 * kTie - 1)) == kTie) : 0);
}

// A masked score is far below the least power that f32 holds, where the C library is slow.
template <bool Flushes>
u32 power_of_two(u32 a, u32 /*unused*/, u32 /*unused*/) {
  const u32 result = number(a) < -200 ? 0 : bits(static_cast<float>(std::exp2(double{number(a)})));
  return with_one_nan(result) | all_if(Flushes && is_nonzero_up_to(result, kLeastNormal));
}

// Of f32 values that are no NaN.
template <bool IsMax, bool Flushes>
u32 extreme(u32 a, u32 b, u32 /*unused*/) {
  const auto rank = [](u32 value) { return static_cast<s32>(value ^ (all_if(static_cast<s32>(value) < 0) >> 1)); };
  if (Flushes) a = flush(a);
  if (Flushes) b = flush(b);
  return choose((rank(a) < rank(b)) == IsMax, b, a) | all_if(std::max(magnitude(a), magnitude(b)) > s32{kInfinity});
}

template <u32 (*Quick)(u32, u32, u32), auto General>
[[gnu::always_inline]] inline void apply(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c, Mask lanes,
                                         Mode mode) {
  const LowWords x = low_words_of(a);
  const LowWords y = low_words_of(b);
  const LowWords z = low_words_of(c);
  LowWords words;
  u32 unsure = 0;
  TILE_VERIFY_INDEPENDENT_LANES
  for (int i = 0; i < kWarpSize; ++i) {
    words[i] = Quick(x[i], y[i], z[i]);
    unsure |= all_if(words[i] == kUnsure);
  }
  if (lanes == kAllLanes && unsure == 0) return set_low_words<false>(result, words);
  Mask rest = 0;
  for (const int lane : LanesOf{lanes}) {
    const u32 answer = words[lane % kHalfWarp * 2 + lane / kHalfWarp];
    if (answer == kUnsure) {
      rest |= lane_bit(lane);
    } else {
      result[lane] = answer;
    }
  }
  if (rest != 0) Lanewise<General>::plain(result, a, b, c, rest, mode);
}

template <u32 (*Quick)(u32, u32, u32), auto General>
struct Shortcut {
  [[gnu::flatten]] static void plain(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c, Mask lanes,
                                     Mode mode) {
    apply<Quick, General>(result, a, b, c, lanes, mode);
  }
  [[gnu::flatten, TILE_VERIFY_WIDE]] static void wide(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c,
                                                      Mask lanes, Mode mode) {
    apply<Quick, General>(result, a, b, c, lanes, mode);
  }
};

template <u32 (*Quick)(u32, u32, u32), auto General>
Rule shortcut() {
  return {has_wide_vectors() ? Shortcut<Quick, General>::wide : Shortcut<Quick, General>::plain};
}

}  // namespace tile_verify::ptx::usual
