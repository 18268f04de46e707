#include "values/chance.hpp"

#include <cmath>

#include "diagnose/words.hpp"
#include "model/decode.hpp"
#include "model/floats.hpp"
#include "model/paging.hpp"

namespace tile_verify::diagnosis {
namespace {

// No single value or pattern is taken to be rarer than this, since real mistakes are far from uniform.
constexpr double kMostSurprise = 12;

// Many mistakes end in a zero.
constexpr double kChanceOfZero = 1.0 / 8;

constexpr Index kCodesTried = 256;

bool decodes_to(const Case& c, const model::Place& place, std::uint32_t code, std::uint32_t bits) {
  if (c.output.type == OutputType::Code) return code == bits;
  return same_bits(c, model::output_bits(c.output.type, model::decoded_value(c, c.operand.values, code, place)), bits);
}

// The share of the other codes that decode to the cell's bits.
double share_of_codes(const Case& c, const model::Place& place, std::uint32_t actual) {
  const Encoded& values = c.operand.values;
  const int bits = bits_of(values.codes.type) + (values.high ? bits_of(values.high->type) : 0);
  const std::vector<Index> codes = spread_over(Index{1} << bits, kCodesTried);
  const auto gives = [&](Index code) { return decodes_to(c, place, static_cast<std::uint32_t>(code), actual); };
  return static_cast<double>(std::ranges::count_if(codes, gives)) / static_cast<double>(codes.size() - 1);
}

// The share of the operand's stored codes that do, apart from the one that a true hypothesis would name.
double share_of_stored(const Case& c, const model::Place& place, std::uint32_t actual) {
  const Tensor& codes = c.operand.values.codes;
  const Buffer& buffer = c.buffer(codes.buffer);
  const std::vector<Index> indices = spread_over(model::capacity_of(buffer, codes.type), kCodesTried);
  const auto matches = std::ranges::count_if(indices, [&](Index index) {
    return decodes_to(c, place, static_cast<std::uint32_t>(model::code_at(buffer, codes.type, index)), actual);
  });
  return matches > 1 ? static_cast<double>(matches - 1) / static_cast<double>(indices.size() - 1) : 0;
}

// A zero is no surprise, unless the right value is all but zero too.
bool is_plain_zero(const Case& c, const Sample& wrong) {
  if (wrong.actual != 0) return false;
  if (c.output.type == OutputType::Code || wrong.expected == unwritten_bits(c)) return true;
  const float least_normal = c.output.type == OutputType::F16 ? 0x1p-14F : 0x1p-120F;
  return !(std::abs(model::output_value(c.output.type, wrong.expected)) < least_normal);
}

}  // namespace

double surprise_of_value(const Case& c, const Sample& wrong) {
  double chance = is_plain_zero(c, wrong) ? kChanceOfZero : std::exp2(-kMostSurprise);
  const model::Place place = model::operand_place(c, wrong.cell.value_or(Coords{}));
  chance = std::max({chance, share_of_codes(c, place, wrong.actual), share_of_stored(c, place, wrong.actual)});
  return -std::log2(std::min(chance, 1.0));
}

double surprise_of_pattern(Index wrong, Index right) {
  double bits = 0;  // Of (wrong + right) choose wrong.
  for (Index i = 1; i <= std::min(wrong, right) && bits < kMostSurprise; ++i)
    bits += std::log2(static_cast<double>(std::max(wrong, right) + i) / static_cast<double>(i));
  return std::min(bits, kMostSurprise);
}

}  // namespace tile_verify::diagnosis
