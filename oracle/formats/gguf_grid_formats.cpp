// GGUF's types in which one code stands for several values. A value's place among those is the code's `high` part.
#include "formats/format_use.hpp"
#include "gguf_grids.hpp"

#include <bit>
#include <cmath>
#include <functional>

namespace tile_verify {
namespace {

constexpr Index kBlock = 256;
constexpr std::array<float, 2> kSigns{1, -1};

// For each value of a block, in u4.
Tensor places_table(FormatUse& use, const std::function<Index(Index value)>& place_of) {
  std::vector<Index> places(kBlock);
  for (Index value = 0; value < kBlock; ++value) places[value] = place_of(value);
  return {use.add_table("places", Type::U8, places).buffer, Type::U4, use.in_each_block({{kBlock, 2}})};
}

// `value_of` gives each of a code's values.
Encoded with_vectors(FormatUse& use, Encoded codes, std::string_view name, Tensor places, int length,
                     const std::function<float(unsigned code, int place)>& value_of) {
  const int bits = codes.fields * bits_of(codes.codes.type);
  std::vector<float> book(std::size_t{16} << bits);
  for (int place = 0; place < length; ++place) {
    for (unsigned code = 0; code < 1U << bits; ++code) book[(place << bits) + code] = value_of(code, place);
  }
  codes.high = std::move(places);
  codes.codebook = use.add_codebook(name, book);
  return codes;
}

Encoded on_grid(FormatUse& use, Encoded codes, const GgufGrid& grid) {
  return with_vectors(use, std::move(codes), "grid",
                      places_table(use, [&](Index value) { return value % grid.length; }), grid.length,
                      [&](unsigned code, int place) { return grid.value_of(code, place); });
}

// Codes of `count` bits, side by side from a bit of the block. The digits count bits.
Encoded bit_run(const Blocks& b, Index first_bit, int count, std::initializer_list<Digit> digits) {
  Encoded codes{.codes = b.field(0, Type::U1, digits), .fields = count};
  codes.codes.offset += first_bit;
  return codes;
}

// Codes for `values` each, whose fields lie anywhere in the block. `place_of` counts in the type's values.
Encoded scattered(const Blocks& b, Type type, Index values, int fields,
                  const std::function<Index(Index code, int field)>& place_of) {
  std::vector<Index> places;
  for (Index code = 0; code < kBlock / values; ++code) {
    for (int field = 0; field < fields; ++field) places.push_back(place_of(code, field));
  }
  Tensor table = b.use.add_table("field_places", Type::U16, places);
  table.dims = b.use.in_each_block({{kBlock / values, fields}, {values, 0}});
  return {.codes = b.field(0, type, {{kBlock, 0}}),
          .fields = fields,
          .lookup = Lookup{table, b.bytes * 8 / bits_of(type), 1, true}};
}

// A byte for each code, and its further bits from `first_high_bit` on.
Encoded byte_and_bits(const Blocks& b, Index byte, Index values, int more,
                      const std::function<Index(Index code)>& first_high_bit) {
  return scattered(b, Type::U1, values, 8 + more, [&](Index code, int bit) {
    return bit < 8 ? 8 * (byte + code) + bit : first_high_bit(code) + bit - 8;
  });
}

// Seven bits for eight signs: the eighth makes the count of negatives even.
Side even_signs(const Blocks& b, Index first_bit, std::initializer_list<Digit> digits) {
  const auto sign_of = [](unsigned code, int place) {
    return kSigns[(place < 7 ? code >> place : std::popcount(code)) & 1];
  };
  return side(with_vectors(b.use, bit_run(b, first_bit, 7, digits), "signs",
                           places_table(b.use, [](Index value) { return value % 8; }), 8, sign_of));
}

Side plain_signs(const Blocks& b, Index byte) {
  return side({.codes = b.field(byte, Type::U1, {{kBlock, 1}}), .codebook = b.use.add_codebook("signs", kSigns)});
}

// (code + 0.5) * d / divisor
Side odd_scale(Encoded codes, Side d, float divisor) {
  codes.zero = number(-0.5F);
  codes.scales = {std::move(d)};
  codes.divisor = number(divisor);
  return side(std::move(codes));
}

// Each 32 values have four codes, and then a word of their signs and their scale.
Encoded iq2_xxs(FormatUse& use) {
  const Blocks b{use, kBlock, 66};
  Encoded values = on_grid(use, {b.field(2, Type::U8, {{8, 8}, {4, 1}, {8, 0}})}, kIq2XxsGrid);
  values.scales = {odd_scale(bit_run(b, 6 * 8 + 28, 4, {{8, 64}, {32, 0}}), b.half(0), 4),
                   even_signs(b, Index{6} * 8, {{8, 64}, {4, 7}, {8, 0}})};
  return values;
}

Encoded iq2_xs(FormatUse& use) {
  const Blocks b{use, kBlock, 74};
  Encoded values = on_grid(use, bit_run(b, 16, 9, {{32, 16}, {8, 0}}), kIq2XsGrid);
  values.scales = {odd_scale({b.field(66, Type::U4, {{16, 1}, {16, 0}})}, b.half(0), 4),
                   even_signs(b, 16 + 9, {{32, 16}, {8, 0}})};
  return values;
}

Encoded iq2_s(FormatUse& use) {
  const Blocks b{use, kBlock, 82};
  Encoded values =
      on_grid(use, byte_and_bits(b, 2, 8, 2, [](Index code) { return Index{66} * 8 + 2 * code; }), kIq2SGrid);
  values.scales = {odd_scale({b.field(74, Type::U4, {{16, 1}, {16, 0}})}, b.half(0), 4), plain_signs(b, 34)};
  return values;
}

Encoded iq3_xxs(FormatUse& use) {
  const Blocks b{use, kBlock, 98};
  Encoded values = on_grid(use, {b.field(2, Type::U8, {{64, 1}, {4, 0}})}, kIq3XxsGrid);
  values.scales = {odd_scale(bit_run(b, 66 * 8 + 28, 4, {{8, 32}, {32, 0}}), b.half(0), 2),
                   even_signs(b, Index{66} * 8, {{8, 32}, {4, 7}, {8, 0}})};
  return values;
}

Encoded iq3_s(FormatUse& use) {
  const Blocks b{use, kBlock, 110};
  Encoded values = on_grid(use, byte_and_bits(b, 2, 4, 1, [](Index code) { return Index{66} * 8 + code; }), kIq3SGrid);
  values.scales = {odd_scale({b.field(106, Type::U4, {{8, 1}, {32, 0}})}, b.half(0), 0.5F), plain_signs(b, 74)};
  return values;
}

// One bit moves a whole vector up or down by an eighth.
Side shift_by_an_eighth(FormatUse& use, Encoded bit) {
  bit.codebook = use.add_codebook("shifts", std::array{-0.125F, 0.125F});
  return side(std::move(bit));
}

// Each 32 values have a u16: three more bits for each of four codes, a scale of three bits, and the shift.
Encoded iq1_s(FormatUse& use) {
  const Blocks b{use, kBlock, 50};
  constexpr Index kWords = Index{34} * 8;
  Encoded values = on_grid(
      use, byte_and_bits(b, 2, 8, 3, [](Index code) { return kWords + code / 4 * 16 + code % 4 * 3; }), kIq1Grid);
  values.zero = shift_by_an_eighth(use, bit_run(b, kWords + 15, 1, {{8, 16}, {32, 0}}));
  values.scales = {odd_scale(bit_run(b, kWords + 12, 3, {{8, 16}, {32, 0}}), b.half(0), 0.5F)};
  return values;
}

std::vector<float> every_f16() {
  std::vector<float> values(1 << 16);
  for (unsigned code = 0; code < 1U << 15; ++code) {
    const auto exponent = static_cast<int>(code >> 10);
    const auto fraction = static_cast<float>(code & 0x3FF);
    values[code] = exponent == 0   ? std::ldexp(fraction, -24)
                   : exponent < 31 ? std::ldexp(1024 + fraction, exponent - 25)
                   : fraction == 0 ? INFINITY
                                   : NAN;
    values[code + (1U << 15)] = -values[code];
  }
  return values;
}

// Each code has a nibble: three more bits, and the shift. Four u16 hold the scales, and in their top nibbles an f16.
Encoded iq1_m(FormatUse& use) {
  const Blocks b{use, kBlock, 56};
  constexpr Index kNibbles = Index{32} * 8;
  constexpr Index kWords = Index{48} * 8;
  Encoded values = on_grid(use, byte_and_bits(b, 0, 8, 3, [](Index code) { return kNibbles + 4 * code; }), kIq1Grid);
  values.zero = shift_by_an_eighth(use, bit_run(b, kNibbles + 3, 1, {{32, 4}, {8, 0}}));
  Encoded d = scattered(b, Type::U4, kBlock, 4, [](Index, Index nibble) { return kWords / 4 + 4 * nibble + 3; });
  d.codebook = use.add_codebook("f16_values", every_f16());
  values.scales = {odd_scale(bit_run(b, kWords, 3, {{4, 16}, {4, 3}, {16, 0}}), side(d), 0.5F)};
  return values;
}

// A byte is a fraction of five digits in base 3. Runs of 32, 16 and 4 bytes each give their first digits first.
Encoded tq1_0(FormatUse& use) {
  const Blocks b{use, kBlock, 54};
  const auto byte_of = [](Index value, int) {
    return value < 160 ? value % 32 : value < 240 ? 32 + value % 16 : 48 + value % 4;
  };
  const auto digit_of = [](Index value) {
    return value < 160 ? value / 32 : value < 240 ? (value - 160) / 16 : (value - 240) / 4;
  };
  const auto value_of = [](unsigned byte, int digit) {
    for (; digit > 0; --digit) byte = byte * 3 % 256;
    return static_cast<float>(byte * 3 >> 8) - 1;
  };
  Encoded values =
      with_vectors(use, scattered(b, Type::U8, 1, 1, byte_of), "digits", places_table(use, digit_of), 5, value_of);
  values.scales = {b.half(52)};
  return values;
}

}  // namespace

std::vector<Format> gguf_grid_formats() {
  return {
      gguf_format("iq1_s", "IQ1_S", iq1_s, kBlock, "GGUF: 11 bits for 8 values, a 3-bit scale for 32"),
      gguf_format("iq1_m", "IQ1_M", iq1_m, kBlock, "GGUF: 11 bits for 8 values, a 3-bit scale for 16"),
      gguf_format("iq2_xxs", "IQ2_XXS", iq2_xxs, kBlock, "GGUF: 8 bits and 7 of signs for 8 values"),
      gguf_format("iq2_xs", "IQ2_XS", iq2_xs, kBlock, "GGUF: 9 bits and 7 of signs for 8 values"),
      gguf_format("iq2_s", "IQ2_S", iq2_s, kBlock, "GGUF: 10 bits and 8 of signs for 8 values"),
      gguf_format("iq3_xxs", "IQ3_XXS", iq3_xxs, kBlock, "GGUF: 8 bits for 4 values, 7 of signs for 8"),
      gguf_format("iq3_s", "IQ3_S", iq3_s, kBlock, "GGUF: 9 bits and 4 of signs for 4 values"),
      gguf_format("tq1_0", "TQ1_0", tq1_0, kBlock, "GGUF: five ternary digits a byte, an f16 scale for 256"),
  };
}

}  // namespace tile_verify
