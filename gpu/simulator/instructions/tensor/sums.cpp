#include "instructions/tensor/sums.hpp"

namespace tile_verify::ptx::tensor {
namespace {

using enum Type;

constexpr s16 kNoExponent = -2000;
constexpr int kMostInAWord = 16;  // So many aligned products cannot overflow 32 bits.

bool is_fp8(Coding coding) { return coding.type == E4M3 || coding.type == E5M2; }

int exponent_of_sum(double sum, const Summation& how) {
  if (sum == 0) return how.least_exponent;
  return std::max(static_cast<int>(std::bit_cast<u64>(sum) >> 52 & 0x7FF) - 1023, how.result == F16 ? -14 : -126);
}

double truncated(double value) { return static_cast<double>(static_cast<s64>(value)); }

// An f32 result is cut toward zero, though it overflows to infinity. No result is -0.
double rounded(double sum, const Summation& how) {
  if (how.result == F16) return widened(format_of(F16), narrowed(format_of(F16), sum, Rounding::NearestEven)) + 0.0;
  if (std::abs(sum) >= 0x1p128) return std::copysign(HUGE_VAL, sum);
  if (std::abs(sum) < 0x1p-126) {
    const int last_bit = -126 - how.result_fraction_bits;
    return truncated(sum * power_of_two(-last_bit)) * power_of_two(last_bit);
  }
  return std::bit_cast<double>(std::bit_cast<u64>(sum) & ~low_bits(52 - how.result_fraction_bits));
}

// The products from `first` to `end` of one row with `Width` columns from `column`. They and the sums must be finite.
template <int Width>
void add_step(Row& sums, const Panel& rows, int row, const Panel& columns, int column, int first, int end,
              const Summation& how) {
  std::array<s16, Width> largest;
  for (int j = 0; j < Width; ++j) largest[j] = static_cast<s16>(exponent_of_sum(sums[column + j], how));
  for (int k = first; k < end; ++k) {
    const s16 exponent = rows.exponents[k][row];
    for (int j = 0; j < Width; ++j) {
      const auto product = static_cast<s16>(exponent + columns.exponents[k][column + j]);
      largest[j] = product > largest[j] ? product : largest[j];
    }
  }
  std::array<double, Width> scale;
  std::array<double, Width> total;
  for (int j = 0; j < Width; ++j) scale[j] = power_of_two(how.fraction_bits - largest[j]);
  for (int j = 0; j < Width; ++j) total[j] = static_cast<s32>(sums[column + j] * scale[j]);
  for (int start = first; start < end; start += kMostInAWord) {
    std::array<s32, Width> word{};
    for (int k = start; k < std::min(end, start + kMostInAWord); ++k) {
      const double value = rows.values[k][row];
      for (int j = 0; j < Width; ++j) word[j] += static_cast<s32>(value * columns.values[k][column + j] * scale[j]);
    }
    for (int j = 0; j < Width; ++j) total[j] += word[j];
  }
  for (int j = 0; j < Width; ++j)
    sums[column + j] = rounded(total[j] * power_of_two(largest[j] - how.fraction_bits), how);
}

Row plain_sums(Row sums, const Panel& rows, int row, const Panel& columns, int first, int end) {
  for (int k = first; k < end; ++k) {
    const double value = rows.values[k][row];
    for (int j = 0; j < kLines; ++j) sums[j] += value * columns.values[k][j];
  }
  return sums;
}

bool are_finite(const Row& sums) {
  double total = 0;
  for (const double sum : sums) total += sum;
  return std::isfinite(total);
}

}  // namespace

void Panel::decode(const AlongK<u32>& codes, int count, Coding coding) {
  depth = count;
  is_finite = true;
  if (is_integer(coding.type)) {
    const auto mask = static_cast<u32>(low_bits(coding.bits));
    const u32 sign = is_signed(coding.type) ? 1U << (coding.bits - 1) : 0;
    for (int k = 0; k < count; ++k) {
      for (int j = 0; j < kLines; ++j) values[k][j] = static_cast<s32>(((codes[k][j] & mask) ^ sign) - sign);
    }
    return;
  }
  const FloatFormat format = format_of(coding.type);
  const int padding = coding.type == TF32 ? 13 : coding.type == E2M1 && coding.bits == 8 ? 2 : 0;
  const auto largest = static_cast<s32>(format.largest());
  const auto sign = static_cast<s32>(format.sign());
  const int fraction_bits = format.fraction_bits;
  const int bias = format.bias();
  std::array<s32, kLines> margins{};  // Negative after an infinity or a NaN.
  for (int k = 0; k < count; ++k) {
    for (int j = 0; j < kLines; ++j) {
      const auto code = static_cast<s32>(codes[k][j] >> padding);
      const s32 magnitude = code & (sign - 1);
      const s32 field = magnitude >> fraction_bits;
      const s32 binade = field == 0 ? 0 : field - 1;
      const s32 significand = magnitude - (binade << fraction_bits);
      values[k][j] =
          ((code & sign) != 0 ? -significand : significand) * power_of_two(binade + 1 - bias - fraction_bits);
      exponents[k][j] = static_cast<s16>(magnitude == 0 ? kNoExponent : binade + 1 - bias);
      margins[j] |= largest - magnitude;
    }
  }
  is_finite = std::ranges::min(margins) >= 0;
  for (int k = 0; k < count && !is_finite; ++k) {
    for (int j = 0; j < kLines; ++j) values[k][j] = widened(format, codes[k][j] >> padding);
  }
}

void Panel::negate() {
  for (int k = 0; k < depth; ++k) {
    for (double& value : values[k]) value = -value;
  }
}

void Panel::scale(int line, int first, int count, u8 ue8m0) {
  is_finite = is_finite && ue8m0 != 0xFF;
  for (int k = first; k < first + count; ++k) {
    values[k][line] *= ue8m0 == 0xFF ? std::numeric_limits<double>::quiet_NaN() : power_of_two(ue8m0 - 127);
    exponents[k][line] = static_cast<s16>(exponents[k][line] + ue8m0 - 127);
  }
}

Summation warp_summation(int architecture, Coding factor, Type result) {
  const bool is_hopper_or_later = architecture >= 90;
  Summation how{.result = result,
                .step = (is_hopper_or_later ? 256 : 128) / factor.bits,
                .fraction_bits = is_hopper_or_later ? 25 : 24};
  how.least_exponent = (result == F16 ? 4 : -108) - how.fraction_bits;
  if (!is_hopper_or_later && is_fp8(factor)) how.fraction_bits = how.result_fraction_bits = 13;
  return how;
}

Summation warpgroup_summation(Coding factor, Type result) {
  Summation how = warp_summation(90, factor, result);
  if (is_fp8(factor)) how.fraction_bits = how.result_fraction_bits = 13;
  return how;
}

void accumulate(Row& sums, const Panel& rows, int row, const Panel& columns, const Summation& how) {
  if (how.result == S32) {
    sums = plain_sums(sums, rows, row, columns, 0, rows.depth);
    return;
  }
  if (how.result == F64) {
    for (int k = 0; k < rows.depth; ++k) {
      for (int j = 0; j < kLines; ++j) sums[j] = std::fma(rows.values[k][row], columns.values[k][j], sums[j]);
    }
    return;
  }
  for (int first = 0; first < rows.depth; first += how.step) {
    const int end = std::min(first + how.step, rows.depth);
    if (rows.is_finite && columns.is_finite && are_finite(sums)) {
      add_step<kLines>(sums, rows, row, columns, 0, first, end, how);
      continue;
    }
    const Row plain = plain_sums(sums, rows, row, columns, first, end);
    for (int j = 0; j < kLines; ++j) {
      if (std::isfinite(plain[j])) {
        add_step<1>(sums, rows, row, columns, j, first, end, how);
      } else {
        sums[j] = plain[j];
      }
    }
  }
}

void accumulate_groups(Row& sums, const Panel& rows, const Panel& row_scales, int row, const Panel& columns,
                       const Panel& column_scales) {
  constexpr int kGroup = 16;
  constexpr Summation kHow{.fraction_bits = 35, .least_exponent = -139};
  for (int j = 0; j < kLines; ++j) {
    std::array<double, 5> terms{sums[j]};
    int largest = exponent_of_sum(sums[j], kHow);
    double plain = sums[j];
    for (int group = 0; group < rows.depth / kGroup; ++group) {
      double& term = terms[group + 1];
      bool has_a_product = false;
      for (int k = group * kGroup; k < (group + 1) * kGroup; ++k) {
        term += rows.values[k][row] * columns.values[k][j];
        has_a_product = has_a_product || rows.values[k][row] * columns.values[k][j] != 0;
      }
      plain += term *= row_scales.values[group][row] * column_scales.values[group][j];
      if (has_a_product)
        largest = std::max(largest, row_scales.exponents[group][row] + column_scales.exponents[group][j]);
    }
    double total = 0;
    for (const double term : terms) total += std::trunc(term * power_of_two(kHow.fraction_bits - largest));
    sums[j] = std::isfinite(plain) ? rounded(total * power_of_two(largest - kHow.fraction_bits), kHow) : plain;
  }
}

}  // namespace tile_verify::ptx::tensor
