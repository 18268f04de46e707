// Formats that keep their scales in buffers of their own: MX, NVFP4, bitsandbytes, GPTQ, AWQ.
#include "formats/format_use.hpp"
#include "support/checked.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

namespace tile_verify {
namespace {

constexpr std::array<float, 16> kNf4Levels{
    -1.0F,      -0.6961928F, -0.52507305F, -0.3949175F, -0.28444138F, -0.18477343F, -0.091050036F, 0.0F,
    0.0795803F, 0.1609302F,  0.2461123F,   0.33791524F, 0.44070983F,  0.562617F,    0.72295684F,   1.0F};
constexpr std::array<float, 16> kBnbFp4Levels{
    0.0F, 0.0052083335F,  0.6666667F,  1.0F,  0.33333334F,  0.5F,  0.16666667F,  0.25F,
    0.0F, -0.0052083335F, -0.6666667F, -1.0F, -0.33333334F, -0.5F, -0.16666667F, -0.25F};

// Swizzled, a tile of 128 rows by 4 scales is 512 bytes, in which rows 32 apart are neighbours.
Tensor block_scales(const FormatUse& use, Type type, Index group) {
  if (!use.given().swizzled_scales) return use.grouped("scales", type, group);
  const Index row_tiles = ceil_div(use.rows(), 128);
  const Index column_tiles = ceil_div(ceil_div(use.columns(), group), 4);
  const Index band = checked::times(column_tiles, 512);
  return use.matrix(use.part("scales"), type, {{row_tiles, band}, {4, 4}, {32, 16}},
                    {{column_tiles, 512}, {4, 1}, {group, 0}}, checked::times(row_tiles, band));
}

Encoded grouped(FormatUse& use) {
  const Type scale_type = use.given().scale_type.value_or(Type::F32);
  Encoded values{use.unpacked(use.given().type.value_or(Type::I8))};
  if (use.has_part("codebook")) values.codebook = use.part("codebook");
  values.scales = {side(block_scales(use, scale_type, use.group_or(0)))};
  return values;
}

Encoded mxfp4(FormatUse& use) {
  return {.codes = use.unpacked(Type::E2M1), .scales = {side(block_scales(use, Type::E8M0, 32))}};
}

Encoded mxfp8(FormatUse& use) {
  const Type type = use.given().type.value_or(Type::E4M3);
  if (type != Type::E4M3 && type != Type::E5M2)
    refuse_shape(fmt::format("mxfp8 is e4m3 or e5m2, not {}", name_of(type)));
  return {.codes = use.unpacked(type), .scales = {side(block_scales(use, Type::E8M0, 32))}};
}

// Four codes in three bytes, the first lowest. No code is an infinity or NaN.
template <int kFractionBits>
Encoded mxfp6(FormatUse& use) {
  constexpr int kBias = (1 << (4 - kFractionBits)) - 1;
  std::array<float, 64> values{};
  for (int code = 0; code < 32; ++code) {
    const int exponent = code >> kFractionBits;
    const int significand = code - (std::max(exponent, 1) - 1) * (1 << kFractionBits);
    values[code] = std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - kBias - kFractionBits);
    values[code + 32] = -values[code];
  }
  return {.codes = use.field(3, 0, Type::U2, {{4, 3}}),
          .codebook = use.add_codebook("fp6_values", values),
          .scales = {side(block_scales(use, Type::E8M0, 32))},
          .fields = 3};
}

// Multiplying by the reciprocal of the global scale would round differently.
Encoded nvfp4(FormatUse& use) {
  const Encoded scale{.codes = block_scales(use, Type::E4M3, 16), .divisor = side(use.scalar("global_scale"))};
  return {.codes = use.unpacked(Type::E2M1), .scales = {side(scale)}};
}

template <const std::array<float, 16>& kLevels, bool kNested>
Encoded bitsandbytes(FormatUse& use) {
  constexpr Index kNestedGroup = 256;
  const Index group = 2 * use.whole(use.group_or(64), 2, "its group");
  Encoded scale{use.flat_grouped("absmax", kNested ? Type::U8 : Type::F32, group)};
  if (kNested) {
    scale.codebook = use.part("nested_codebook");
    scale.scales = {side(use.flat_grouped("nested_absmax", Type::F32, checked::times(group, kNestedGroup)))};
    scale.bias = side(use.scalar("nested_offset"));
  }
  // The high nibble of a byte comes first.
  Tensor codes = use.unpacked(Type::U4);
  const Dim line = codes.dims.back();
  if (codes.dims.size() > 1) use.whole(line.extent, 2, "the last of several axes");
  codes.dims.back() = {line.axis, ceil_div(line.extent, 2), 2};
  codes.dims.push_back({line.axis, 2, -1});
  codes.offset = 1;
  return {.codes = codes,
          .codebook = use.has_part("codebook") ? use.part("codebook") : use.add_codebook("codebook", kLevels),
          .scales = {side(scale)}};
}

// compressed-tensors: the space is [N, K]. Codes are packed along K, and zero points along N.
template <bool kZeroPoints>
Encoded packed_int4(FormatUse& use) {
  const Index group = use.group_or(128);
  const Index n = use.rows();
  const Index k = use.columns();
  const Index groups = ceil_div(k, group);
  const Index padded_k = checked::times(ceil_div(k, 8), 8);
  const Index words = ceil_div(n, 8);
  const Index word_row = checked::times(groups, 8);
  Encoded values{use.matrix(use.given().buffer, Type::U4, {{n, padded_k}}, {{k, 1}}, checked::times(n, padded_k))};
  values.zero = !kZeroPoints ? F32::of(8)
                             : side(use.matrix(use.part("zeros"), Type::U4, {{words, word_row}, {8, 1}},
                                               {{groups, 8}, {group, 0}}, checked::times(words, word_row)));
  values.scales = {side(use.grouped("scales", use.given().scale_type.value_or(Type::F16), group))};
  return values;
}

// GPTQ and AWQ: the space is [K, N], and a part has one row for each group along K. With act-order, `g_idx` has each
// row's group. A code is `fields` values of the type.
Encoded group_rows(const FormatUse& use, std::string_view part, Type type, std::initializer_list<Digit> column_digits,
                   int fields = 1, bool takes_g_idx = false) {
  const Index group = use.group_or(128);
  const Index groups = ceil_div(use.rows(), group);
  const Index row = use.columns() * fields;
  // It must be named, since older files may have an unused buffer of that name.
  const bool has_g_idx = takes_g_idx && use.given().parts.contains("g_idx");
  Encoded rows{.codes = use.matrix(use.part(part), type, {{groups, has_g_idx ? 0 : row}, {group, 0}}, column_digits,
                                   groups * row),
               .fields = fields};
  if (has_g_idx)
    rows.lookup = {use.matrix(use.part("g_idx"), Type::I32, {{use.rows(), 1}}, {}, use.rows()), groups, row};
  return rows;
}

Side column_scales(const FormatUse& use, bool takes_g_idx) {
  return side(
      group_rows(use, "scales", use.given().scale_type.value_or(Type::F16), {{use.columns(), 1}}, 1, takes_g_idx));
}

int gptq_bits(const FormatUse& use) {
  const std::optional<Type> type = use.given().type;
  if (type && type != Type::U2 && type != Type::U4 && type != Type::U8)
    refuse_shape(fmt::format("GPTQ's codes are u2, u4 or u8, not {}", name_of(*type)));
  if (type && use.given().bits) refuse_shape(R"(GPTQ takes "type" or "bits", not both)");
  const Index bits = type ? bits_of(*type) : use.given().bits.value_or(4);
  if (bits != 2 && bits != 3 && bits != 4 && bits != 8)
    refuse_shape(fmt::format("GPTQ's codes have 2, 3, 4 or 8 bits, not {}", bits));
  return static_cast<int>(bits);
}

// 32 codes run on through three words of one column.
Encoded three_bit_rows(FormatUse& use) {
  const Index word_row = checked::times(use.columns(), 32);
  std::vector<Index> places(96);
  for (Index bit = 0; bit < 96; ++bit) places[bit] = bit / 32 * word_row + bit % 32;
  const Index runs = use.rows() / 32;
  Tensor table = use.add_table("bit_places", Type::I64, places);
  table.dims = {{use.row_axis(), runs, 0}, {use.row_axis(), 32, 3}};
  return {.codes = use.matrix(use.given().buffer, Type::U1, {{runs, 3 * word_row}, {32, 0}}, {{use.columns(), 32}},
                              runs * 3 * word_row),
          .fields = 3,
          .lookup = Lookup{table, places.back() + 1, 1, true}};
}

// Version 1 stores a zero point minus 1. Readers disagree on the largest code: 16, or 0 again.
enum class GptqZeros : std::uint8_t { PlusOne, PlusOneWrapped, AsStored };

template <GptqZeros kZeros>
Encoded gptq(FormatUse& use) {
  const int bits = gptq_bits(use);
  const int fields = bits == 3 ? 3 : 1;
  const Type type = *type_named(fmt::format("u{}", bits / fields));
  const Index per_word = 32 / bits_of(type);
  const Index words = use.whole(use.rows(), per_word, "K, the rows,");
  const Index n = use.whole(use.columns(), per_word, "N, the columns,") * per_word;
  Encoded zero = group_rows(use, "zeros", type, {{n, fields}}, fields, true);
  if (kZeros == GptqZeros::PlusOne) zero.bias = F32::of(1);
  if (kZeros == GptqZeros::PlusOneWrapped) {
    std::vector<float> points(std::size_t{1} << bits);
    std::iota(points.begin(), points.end() - 1, 1.0F);
    zero.codebook = use.add_codebook("zero_points", points);
  }
  Encoded values = bits == 3 ? three_bit_rows(use)
                             : Encoded{use.matrix(use.given().buffer, type, {{words, n * per_word}, {per_word, 1}},
                                                  {{n, per_word}}, use.rows() * n)};
  values.zero = side(zero);
  values.scales = {column_scales(use, true)};
  return values;
}

// A word holds eight columns: the even ones in its low half, the odd ones in its high half.
Encoded awq(FormatUse& use) {
  const Index k = use.rows();
  const Index n = use.columns();
  const std::initializer_list<Digit> columns{{use.whole(n, 8, "N, the columns,"), 8}, {4, 1}, {2, 4}};
  return {.codes = use.matrix(use.given().buffer, Type::U4, {{k, n}}, columns, k * n),
          .zero = side(group_rows(use, "zeros", Type::U4, columns)),
          .scales = {column_scales(use, false)}};
}

}  // namespace

std::vector<Format> planar_formats() {
  using Keys = std::vector<std::string_view>;
  const Keys bnb{"absmax", "codebook"};
  const Keys nested{"absmax", "nested_absmax", "nested_codebook", "nested_offset", "codebook"};
  const Keys zeros_and_scales{"zeros", "scales"};
  const Keys int4_options{"group", "scale_type"};
  const Keys gptq_options{"group", "type", "bits", "scale_type"};
  const Keys gptq_parts{"zeros", "scales", "g_idx"};
  // clang-format off
  return {
      {"grouped", "codes of any type, a scale for each group", "", grouped, 1,
       {"scales", "codebook"}, {"group", "type", "scale_type", "swizzled_scales"}},
      {"mxfp4", "OCP MX: e2m1, an e8m0 scale for 32", "PyTorch", mxfp4, 32,
       {"scales"}, {"swizzled_scales"}},
      {"mxfp8", "OCP MX: e4m3 or e5m2, an e8m0 scale for 32", "PyTorch", mxfp8, 32,
       {"scales"}, {"type", "swizzled_scales"}},
      {"mxfp6_e2m3", "OCP MX: e2m3, packed, an e8m0 scale for 32", "ml_dtypes", mxfp6<3>, 32,
       {"scales"}, {"swizzled_scales"}},
      {"mxfp6_e3m2", "OCP MX: e3m2, packed, an e8m0 scale for 32", "ml_dtypes", mxfp6<2>, 32,
       {"scales"}, {"swizzled_scales"}},
      {"nvfp4", "e2m1, an e4m3 scale for 16, divided by a global one", "compressed-tensors", nvfp4, 16,
       {"scales", "global_scale"}, {"swizzled_scales"}},
      {"int4", "[N, K]: 4 bits minus 8, packed along K", "compressed-tensors", packed_int4<false>, 8,
       {"scales"}, int4_options},
      {"int4_zero_points", "[N, K]: 4 bits, with zero points packed along N", "compressed-tensors", packed_int4<true>, 8,
       zeros_and_scales, int4_options},
      {"bnb_nf4", "NF4, an f32 scale for a block of the flat tensor", "bitsandbytes",
       bitsandbytes<kNf4Levels, false>, 1, bnb, {"group"}},
      {"bnb_fp4", "bitsandbytes' FP4, which is not e2m1; otherwise as NF4", "bitsandbytes",
       bitsandbytes<kBnbFp4Levels, false>, 1, bnb, {"group"}},
      {"bnb_nf4_nested", "NF4 whose scales are quantized to 8 bits", "bitsandbytes",
       bitsandbytes<kNf4Levels, true>, 1, nested, {"group"}},
      {"bnb_fp4_nested", "FP4 whose scales are quantized to 8 bits", "bitsandbytes",
       bitsandbytes<kBnbFp4Levels, true>, 1, nested, {"group"}},
      {"gptq", "[K, N]: packed along K, zeros stored minus 1", "AutoGPTQ", gptq<GptqZeros::PlusOne>, 8,
       gptq_parts, gptq_options},
      {"gptq_wrapped", "GPTQ whose largest stored zero wraps to 0", "AutoGPTQ", gptq<GptqZeros::PlusOneWrapped>, 8,
       gptq_parts, gptq_options},
      {"gptq_v2", "GPTQ whose zeros are stored as they are", "", gptq<GptqZeros::AsStored>, 8,
       gptq_parts, gptq_options},
      {"awq", "[K, N]: packed along N in the order 0 2 4 6 1 3 5 7", "AutoAWQ", awq, 8,
       zeros_and_scales, int4_options},
  };
  // clang-format on
}

}  // namespace tile_verify
