// GGUF's types in which each value has a code of its own.
#include "formats/format_use.hpp"

#include <cmath>

namespace tile_verify {
namespace {

constexpr std::array<float, 16> kIq4Levels{-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
// Twice e2m1's values, but for code 8, which is +0.
constexpr std::array<float, 16> kDoubledE2m1{0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

template <Type kType>
Encoded plain(FormatUse& use) {
  return {use.unpacked(kType)};
}

Encoded q4_0(FormatUse& use) {
  const Blocks b{use, 32, 18};
  return {.codes = b.split_nibbles(2), .zero = number(8), .scales = {b.half(0)}};
}

Encoded q4_1(FormatUse& use) {
  const Blocks b{use, 32, 20};
  return {.codes = b.split_nibbles(4), .scales = {b.half(0)}, .bias = b.half(2)};
}

Encoded q5_0(FormatUse& use) {
  const Blocks b{use, 32, 22};
  return {
      .codes = b.split_nibbles(6), .high = b.field(2, Type::U1, {{32, 1}}), .zero = number(16), .scales = {b.half(0)}};
}

Encoded q5_1(FormatUse& use) {
  const Blocks b{use, 32, 24};
  return {
      .codes = b.split_nibbles(8), .high = b.field(4, Type::U1, {{32, 1}}), .scales = {b.half(0)}, .bias = b.half(2)};
}

Encoded q8_0(FormatUse& use) {
  const Blocks b{use, 32, 34};
  return {.codes = b.field(2, Type::I8, {{32, 1}}), .scales = {b.half(0)}};
}

// The second half of a block is a sum, which decoding does not use.
Encoded q8_1(FormatUse& use) {
  const Blocks b{use, 32, 36};
  return {.codes = b.field(4, Type::I8, {{32, 1}}), .scales = {b.half(0)}};
}

// So too the sixteen sums at its end.
Encoded q8_k(FormatUse& use) {
  const Blocks b{use, 256, 292};
  return {.codes = b.field(4, Type::I8, {{256, 1}}), .scales = {side(b.field(0, Type::F32, {{256, 0}}))}};
}

Encoded q1_0(FormatUse& use) {
  const Blocks b{use, 128, 18};
  return {.codes = b.field(2, Type::U1, {{128, 1}}),
          .codebook = use.add_codebook("signs", std::array{-1.0F, 1.0F}),
          .scales = {b.half(0)}};
}

Encoded q2_k(FormatUse& use) {
  const Blocks b{use, 256, 84};
  const Encoded scale{.codes = b.field(0, Type::U4, {{16, 2}, {16, 0}}), .scales = {b.half(80)}};
  Encoded minimum{.codes = scale.codes, .scales = {b.half(82), number(-1)}};
  minimum.codes.offset += 1;  // The scale's byte, its high nibble.
  return {.codes = b.split_pairs(16), .scales = {side(scale)}, .bias = side(minimum)};
}

Encoded q3_k(FormatUse& use) {
  const Blocks b{use, 256, 110};
  const Encoded scale{.codes = b.field(96, Type::U4, {{2, 1}, {8, 2}, {16, 0}}),
                      .high = b.field(104, Type::U2, {{4, 1}, {4, 4}, {16, 0}}),
                      .zero = number(32),
                      .scales = {b.half(108)}};
  return {.codes = b.split_pairs(32), .high = b.split_bits(0), .zero = number(4), .scales = {side(scale)}};
}

// Q4_K and Q5_K pack eight scales and eight minimums of 6 bits into bytes 4 to 15. The first four of each have a byte's
// low 6 bits; the others have a nibble of bytes 12 to 15, and the top 2 bits of the first four's bytes.
Encoded with_packed_scales(const Blocks& b, Encoded values) {
  const auto six_bits = [&](Index byte, Index nibbles_to_later_four) {
    Encoded six{b.field(byte, Type::U4, {{2, nibbles_to_later_four}, {4, 2}, {32, 0}}),
                b.field(byte, Type::U2, {{2, 1}, {4, 4}, {32, 0}})};
    six.high->offset += 2;
    return six;
  };
  Encoded scale = six_bits(4, 16);
  scale.scales = {b.half(0)};
  Encoded minimum = six_bits(8, 9);
  minimum.scales = {b.half(2), number(-1)};
  values.scales = {side(scale)};
  values.bias = side(minimum);
  return values;
}

Encoded q4_k(FormatUse& use) {
  const Blocks b{use, 256, 144};
  return with_packed_scales(b, {b.field(16, Type::U4, {{4, 64}, {2, 1}, {32, 2}})});
}

Encoded q5_k(FormatUse& use) {
  const Blocks b{use, 256, 176};
  return with_packed_scales(b, {b.field(48, Type::U4, {{4, 64}, {2, 1}, {32, 2}}), b.split_bits(16)});
}

Encoded q6_k(FormatUse& use) {
  const Blocks b{use, 256, 210};
  const Encoded scale{.codes = b.field(192, Type::I8, {{16, 1}, {16, 0}}), .scales = {b.half(208)}};
  return {.codes = b.field(0, Type::U4, {{2, 128}, {2, 1}, {64, 2}}),
          .high = b.split_pairs(128),
          .zero = number(32),
          .scales = {side(scale)}};
}

Encoded iq4_nl(FormatUse& use) {
  const Blocks b{use, 32, 18};
  return {.codes = b.split_nibbles(2), .codebook = use.add_codebook("iq4_levels", kIq4Levels), .scales = {b.half(0)}};
}

Encoded iq4_xs(FormatUse& use) {
  const Blocks b{use, 256, 136};
  const Encoded scale{.codes = b.field(4, Type::U4, {{8, 1}, {32, 0}}),
                      .high = b.field(2, Type::U2, {{8, 1}, {32, 0}}),
                      .zero = number(32),
                      .scales = {b.half(0)}};
  return {.codes = b.field(8, Type::U4, {{8, 32}, {2, 1}, {16, 2}}),
          .codebook = use.add_codebook("iq4_levels", kIq4Levels),
          .scales = {side(scale)}};
}

Encoded tq2_0(FormatUse& use) {
  const Blocks b{use, 256, 66};
  return {.codes = b.split_pairs(0), .zero = number(1), .scales = {b.half(64)}};
}

// The values are doubled, so each scale is half of what its code says.
Encoded doubled_e2m1(FormatUse& use, Tensor codes, Tensor scale_codes, float (*half_scale)(int code)) {
  std::array<float, 256> half_scales{};
  for (std::size_t code = 0; code < half_scales.size(); ++code) half_scales[code] = half_scale(static_cast<int>(code));
  return {
      .codes = std::move(codes),
      .codebook = use.add_codebook("doubled_e2m1", kDoubledE2m1),
      .scales = {side({.codes = std::move(scale_codes), .codebook = use.add_codebook("half_scales", half_scales)})}};
}

Encoded gguf_mxfp4(FormatUse& use) {
  const Blocks b{use, 32, 17};
  return doubled_e2m1(use, b.split_nibbles(1), b.field(0, Type::U8, {{32, 0}}),
                      [](int code) { return std::ldexp(1.0F, code - 128); });
}

// e4m3 without its sign; the code that would be NaN is 0.
float half_unsigned_e4m3(int code) {
  const int exponent = code >> 3 & 15;
  const auto fraction = static_cast<float>(code & 7);
  if (code == 0x7F) return 0;
  return exponent == 0 ? std::ldexp(fraction, -10) : std::ldexp(8 + fraction, exponent - 11);
}

Encoded gguf_nvfp4(FormatUse& use) {
  const Blocks b{use, 64, 36};
  return doubled_e2m1(use, b.field(4, Type::U4, {{4, 16}, {2, 1}, {8, 2}}), b.field(0, Type::U8, {{4, 1}, {16, 0}}),
                      half_unsigned_e4m3);
}

}  // namespace

std::vector<Format> gguf_formats() {
  return {
      gguf_format("f32", "F32", plain<Type::F32>, 1, "plain f32 values"),
      gguf_format("f16", "F16", plain<Type::F16>, 1, "plain f16 values"),
      gguf_format("bf16", "BF16", plain<Type::BF16>, 1, "plain bf16 values"),
      gguf_format("q4_0", "Q4_0", q4_0, 32, "GGUF: 4 bits minus 8, an f16 scale for 32"),
      gguf_format("q4_1", "Q4_1", q4_1, 32, "GGUF: 4 bits, an f16 scale and minimum for 32"),
      gguf_format("q5_0", "Q5_0", q5_0, 32, "GGUF: 5 bits minus 16, an f16 scale for 32"),
      gguf_format("q5_1", "Q5_1", q5_1, 32, "GGUF: 5 bits, an f16 scale and minimum for 32"),
      gguf_format("q8_0", "Q8_0", q8_0, 32, "GGUF: i8, an f16 scale for 32"),
      gguf_format("q8_1", "Q8_1", q8_1, 32, "GGUF: Q8_0 with an f16 sum, for activations", ""),
      gguf_format("q8_k", "Q8_K", q8_k, 256, "GGUF: i8, an f32 scale for 256, and sums", ""),
      gguf_format("q1_0", "Q1_0", q1_0, 128, "GGUF: a sign, an f16 scale for 128", ""),
      gguf_format("q2_k", "Q2_K", q2_k, 256, "GGUF: 2 bits, a 4-bit scale and minimum for 16"),
      gguf_format("q3_k", "Q3_K", q3_k, 256, "GGUF: 3 bits minus 4, a 6-bit scale for 16"),
      gguf_format("q4_k", "Q4_K", q4_k, 256, "GGUF: 4 bits, a 6-bit scale and minimum for 32"),
      gguf_format("q5_k", "Q5_K", q5_k, 256, "GGUF: 5 bits, a 6-bit scale and minimum for 32"),
      gguf_format("q6_k", "Q6_K", q6_k, 256, "GGUF: 6 bits minus 32, an i8 scale for 16"),
      gguf_format("iq4_nl", "IQ4_NL", iq4_nl, 32, "GGUF: 16 uneven levels, an f16 scale for 32"),
      gguf_format("iq4_xs", "IQ4_XS", iq4_xs, 256, "GGUF: 16 uneven levels, a 6-bit scale for 32"),
      gguf_format("tq2_0", "TQ2_0", tq2_0, 256, "GGUF: 2 bits minus 1, an f16 scale for 256"),
      gguf_format("gguf_mxfp4", "MXFP4", gguf_mxfp4, 32, "GGUF's MXFP4: code 8 is +0, and scale 255 is 2^128"),
      gguf_format("gguf_nvfp4", "NVFP4", gguf_nvfp4, 64, "GGUF's NVFP4: an unsigned e4m3 scale for 16"),
  };
}

}  // namespace tile_verify
