// Decodes a line straight to 16-bit floats, two in a word. Each shortcut gives the bits that rounding each f32 would.
#pragma once

#include <tile_verify/device/detail/sides.hpp>

namespace tile_verify::device::detail {

template <class Source>
using Pairs = Array<std::uint32_t, (Source::kWidth + 1) / 2>;

// Byte i of the result is the one of `low` and `high` that nibble i of `picks` numbers. Those four are below 8.
TILE_VERIFY_HD std::uint32_t pick_bytes(std::uint32_t low, std::uint32_t high, std::uint32_t picks) {
  std::uint32_t picked = 0;
#ifdef __CUDA_ARCH__
  // __byte_perm would mask `picks` again.
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(picked) : "r"(low), "r"(high), "r"(picks));
#else
  const std::uint64_t bytes = std::uint64_t{high} << 32 | low;
  for (int i = 0; i < 4; ++i) picked |= static_cast<std::uint32_t>(bytes >> 8 * (picks >> 4 * i & 7) & 0xFF) << 8 * i;
#endif
  return picked;
}

// The same, with `picks` inside the instruction.
template <std::uint32_t kPicks>
TILE_VERIFY_HD std::uint32_t pick_bytes(std::uint32_t low, std::uint32_t high) {
#ifdef __CUDA_ARCH__
  std::uint32_t picked = 0;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(picked) : "r"(low), "r"(high), "n"(kPicks));
  return picked;
#else
  return pick_bytes(low, high, kPicks);
#endif
}

// Flips the top bit of each byte where `signs` has it.
TILE_VERIFY_HD std::uint32_t with_signs(std::uint32_t bytes, std::uint32_t signs) {
#ifdef __CUDA_ARCH__
  asm("lop3.b32 %0, %0, %1, 0x80808080, 0x78;" : "+r"(bytes) : "r"(signs));
  return bytes;
#else
  return bytes ^ (signs & 0x80808080);
#endif
}

// (a - b) * c for each f16 of a word, rounded after each step.
TILE_VERIFY_HD std::uint32_t scaled_differences(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
#ifdef __CUDA_ARCH__
  std::uint32_t result = 0;
  asm("sub.rn.f16x2 %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b));
  asm("mul.rn.f16x2 %0, %0, %1;" : "+r"(result) : "r"(c));
  return result;
#else
  const std::uint32_t d =
      narrow_pair(OutputType::F16, from_f16(a) - from_f16(b), from_f16(a >> 16) - from_f16(b >> 16));
  return narrow_pair(OutputType::F16, from_f16(d) * from_f16(c), from_f16(d >> 16) * from_f16(c >> 16));
#endif
}

// Whether a side step is a code of this format, of at most so many bits, with no decoding of its own.
TILE_VERIFY_HD bool loads_plain(const Plan& plan, int step, Format format, int most_bits) {
  const SideStep& side = plan.sides.steps[step];
  if (side.operation != SideOperation::Load || side.coding.codebook != kNone || side.coding.high != kNone ||
      side.coding.is_gathered())
    return false;
  const Element element = plan.layouts[side.coding.codes].element;
  return element.format == format && element.bits <= most_bits;
}

// After any zero point.
TILE_VERIFY_HD bool is_only_scaled(const SideProgram& sides) {
  return sides.scale != kNone && sides.divisor == kNone && sides.bias == kNone;
}

// A small integer times an f16 is exact in f32, so one f16 multiply rounds as the f32 steps do.
TILE_VERIFY_HD bool is_u4_by_f16(const Plan& plan) {
  const Element element = plan.layouts[plan.operand.codes].element;
  const SideProgram& sides = plan.sides;
  return element.format == Format::Unsigned && element.bits == 4 && plan.output.type == OutputType::F16 &&
         is_only_scaled(sides) && loads_plain(plan, sides.scale, Format::F16, 16) &&
         (sides.zero == kNone || loads_plain(plan, sides.zero, Format::Unsigned, 8));
}

// A byte's low nibble is the last bits of the f16 1024, and its high nibble lies where 64 has its units.
template <class Source>
TILE_VERIFY_HD void u4_pairs(const Factors& factors, const LineWords<Source>& words, Pairs<Source>& pairs) {
  constexpr std::uint32_t kTopBytes = 0x5464;
  const std::uint32_t zeros = narrow_pair(OutputType::F16, add(factors.zero, 1024), add(factors.zero, 64));
  const std::uint32_t scales = narrow_pair(OutputType::F16, factors.scale, factors.scale);
  each<Source, Source::kWidth / 2>(Source::kWidth / 2, [&](int pair) {
    const std::uint32_t twice = pick_bytes(words[pair / 4], kTopBytes, 0x5040U + 0x0101U * (pair % 4));
    pairs[pair] = scaled_differences(twice & 0xFFF0FF0F, zeros, scales);
  });
}

// A line has only eight magnitudes, so they are worked out once, and looked up a byte at a time.
template <class Source>
TILE_VERIFY_HD void e2m1_pairs(const Source& source, const Factors& factors, const LineWords<Source>& words,
                               Pairs<Source>& pairs) {
  // Doubling is exact, so each sum rounds as the product would.
  const float one = factors.scale;
  const float two = add(one, one);
  const float four = add(two, two);
  const OutputType type = source.plan().output.type;
  const Array<std::uint32_t, 4> table{{narrow_pair(type, multiply(0, one), multiply(0.5F, one)),
                                       narrow_pair(type, one, multiply(1.5F, one)),
                                       narrow_pair(type, two, add(two, one)), narrow_pair(type, four, add(four, two))}};
  const Array<std::uint32_t, 2> lows{{pick_bytes<0x6420>(table[0], table[1]), pick_bytes<0x6420>(table[2], table[3])}};
  const Array<std::uint32_t, 2> highs{{pick_bytes<0x7531>(table[0], table[1]), pick_bytes<0x7531>(table[2], table[3])}};
  const auto look_up_four = [&](int pair, std::uint32_t magnitudes, std::uint32_t signs) {
    const std::uint32_t low = pick_bytes(lows[0], lows[1], magnitudes);
    const std::uint32_t high = with_signs(pick_bytes(highs[0], highs[1], magnitudes), signs);
    pairs[pair] = pick_bytes<0x5140>(low, high);
    pairs[pair + 1] = pick_bytes<0x7362>(low, high);
  };
  each<Source, Source::kWidth / 8>(Source::kWidth / 8, [&](int i) {
    const std::uint32_t magnitudes = words[i] & 0x77777777;
    look_up_four(4 * i, magnitudes, pick_bytes<0x5140>(words[i] << 4, words[i]));
    look_up_four(4 * i + 2, pick_bytes<0x3232>(magnitudes, 0), pick_bytes<0x7362>(words[i] << 4, words[i]));
  });
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890
template <class Source>
__device__ __forceinline__ void e4m3_pairs(const Source& source, const Factors& factors, const LineWords<Source>& words,
                                           Pairs<Source>& pairs) {
  each<Source, Source::kWidth / 4>(Source::kWidth / 4, [&](int quad) {
    float v[4];
    asm("{ .reg .b16 a, b, h<4>; .reg .b32 p, q;\n"
        "mov.b32 {a, b}, %4; cvt.rn.f16x2.e4m3x2 p, a; cvt.rn.f16x2.e4m3x2 q, b;\n"
        "mov.b32 {h0, h1}, p; mov.b32 {h2, h3}, q;\n"
        "cvt.f32.f16 %0, h0; cvt.f32.f16 %1, h1; cvt.f32.f16 %2, h2; cvt.f32.f16 %3, h3; }"
        : "=f"(v[0]), "=f"(v[1]), "=f"(v[2]), "=f"(v[3])
        : "r"(words[quad]));
    each<Source, 2>(2, [&](int i) {
      pairs[2 * quad + i] = narrow_pair(source.plan().output.type, apply(source, factors, v[2 * i]),
                                        apply(source, factors, v[2 * i + 1]));
    });
  });
}
#endif

template <class Source>
TILE_VERIFY_HD Pairs<Source> decode_pairs(const Source& source, const Factors& factors,
                                          const LineWords<Source>& words) {
  const Plan& plan = source.plan();
  const Format format = plan.layouts[plan.operand.codes].element.format;
  const bool has_shortcuts = plan.operand.codebook == kNone && Source::kWidth >= 8;
  Pairs<Source> pairs;
  if (has_shortcuts && is_u4_by_f16(plan)) {
    u4_pairs<Source>(factors, words, pairs);
  } else if (has_shortcuts && format == Format::E2M1 && is_only_scaled(plan.sides) && plan.sides.zero == kNone) {
    e2m1_pairs(source, factors, words, pairs);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890
  } else if (has_shortcuts && format == Format::E4M3) {
    e4m3_pairs(source, factors, words, pairs);
#endif
  } else {
    each<Source, Source::kWidth / 2>(Source::kWidth / 2, [&](int pair) {
      pairs[pair] = narrow_pair(plan.output.type, as_float(decode(source, factors, words, 2 * pair)),
                                as_float(decode(source, factors, words, 2 * pair + 1)));
    });
  }
  return pairs;
}

}  // namespace tile_verify::device::detail
