#include "vector/conversion.hpp"

#include <limits>

namespace tile_verify::vectorised {
namespace {

int all_bits(const Encoded& encoded) {
  return bits_of(encoded.codes.type) + (encoded.high ? bits_of(encoded.high->type) : 0);
}

std::vector<float> powers_of_two() {
  std::vector<float> table(256);
  for (std::uint32_t code = 1; code < 255; ++code) table[code] = F32{code << 23}.value();
  table[0] = 0x1p-127F;
  table[255] = std::numeric_limits<float>::quiet_NaN();
  return table;
}

// Each is the one before it and a step, which doubles with every exponent but the first.
std::vector<float> fnuz_values(float least, std::size_t codes_in_an_exponent) {
  std::vector<float> table(256);
  float step = least;
  for (std::size_t code = 1; code < 128; ++code) {
    table[code] = table[code - 1] + step;
    table[code + 128] = -table[code];
    if (code > codes_in_an_exponent && code % codes_in_an_exponent == 0) step *= 2;
  }
  table[128] = std::numeric_limits<float>::quiet_NaN();
  return table;
}

std::vector<float> codebook_table(const Source& codebook, int bits) {
  std::vector<float> table(bits <= 4 ? 16 : 256);
  codebook.read_overlap(0, {reinterpret_cast<std::uint8_t*>(table.data()), sizeof(float) << bits});
  return table;
}

}  // namespace

Conversion conversion_of(const Encoded& encoded) {
  if (encoded.codebook) return all_bits(encoded) <= 4 ? Conversion::Table16 : Conversion::Table256;
  if (encoded.high) return all_bits(encoded) <= 8 ? Conversion::U8 : Conversion::U32;
  switch (encoded.codes.type) {
    case Type::U1:
    case Type::U2:
    case Type::U4:
    case Type::U8: return Conversion::U8;
    case Type::I2:
    case Type::I4:
    case Type::E2M1: return Conversion::Table16;
    case Type::E4M3FNUZ:
    case Type::E5M2FNUZ:
    case Type::E8M0: return Conversion::Table256;
    case Type::I8: return Conversion::I8;
    case Type::U16: return Conversion::U16;
    case Type::I16: return Conversion::I16;
    case Type::U32: return Conversion::U32;
    case Type::I32:
    case Type::I64: return Conversion::I32;  // No valid case has values of 64 bits.
    case Type::E4M3: return Conversion::E4M3;
    case Type::E5M2: return Conversion::E5M2;
    case Type::F16: return Conversion::F16;
    case Type::BF16: return Conversion::BF16;
    case Type::F32: break;
  }
  return Conversion::F32;
}

std::vector<float> table_of(const Encoded& encoded, const Sources& sources) {
  if (encoded.codebook) return codebook_table(sources[*encoded.codebook], all_bits(encoded));
  switch (encoded.codes.type) {
    case Type::I2: return {0, 1, -2, -1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    case Type::I4: return {0, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1};
    case Type::E2M1: return {0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6};
    case Type::E8M0: return powers_of_two();
    case Type::E4M3FNUZ: return fnuz_values(0x1p-10F, 8);
    case Type::E5M2FNUZ: return fnuz_values(0x1p-17F, 4);
    default: return {};
  }
}

}  // namespace tile_verify::vectorised
