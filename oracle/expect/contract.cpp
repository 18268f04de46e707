#include "expect/contract.hpp"

#include <cmath>

#include "expect/compare.hpp"
#include "model/decode.hpp"
#include "model/floats.hpp"
#include "model/paging.hpp"

namespace tile_verify {
namespace {

float flushed(float v) { return std::fpclassify(v) == FP_SUBNORMAL ? std::copysign(0.0F, v) : v; }

float flushed_decoding(const Case& c, const Encoded& encoded, std::uint32_t code, const model::Place& place);

float flushed_side(const Case& c, const Side& side, const model::Place& place) {
  const Encoded* tensor = side_tensor(side);
  return flushed(tensor != nullptr ? flushed_decoding(c, *tensor, model::code_of(c, *tensor, place), place)
                                   : std::get<F32>(side).value());
}

// The decoding as .ftz arithmetic does it: every f32 subnormal that enters or leaves a step is a zero.
float flushed_decoding(const Case& c, const Encoded& encoded, std::uint32_t code, const model::Place& place) {
  float v = flushed(model::plain_value(c, encoded, code));
  if (encoded.zero) v = flushed(v - flushed_side(c, *encoded.zero, place));
  float scale = 1;
  for (const Side& next : encoded.scales) scale = flushed(scale * flushed_side(c, next, place));
  v = flushed(v * scale);
  if (encoded.divisor) v = flushed(v / flushed_side(c, *encoded.divisor, place));
  if (encoded.bias) v = flushed(v + flushed_side(c, *encoded.bias, place));
  return v;
}

std::uint32_t sign_bit(OutputType type) { return type == OutputType::F32 ? 0x80000000 : 0x8000; }

// A subnormal of the output's own type, as a zero of its sign.
std::uint32_t flushed_bits(OutputType type, std::uint32_t bits) {
  const std::uint32_t least_normal = type == OutputType::F32 ? 0x800000 : type == OutputType::F16 ? 0x400 : 0x80;
  return (bits & ~sign_bit(type)) < least_normal ? bits & sign_bit(type) : bits;
}

void collect_scale_codes(const Case& c, const Encoded& encoded, const model::Place& place,
                         std::vector<std::uint32_t>& codes) {
  for (const Side& scale : encoded.scales) {
    const Encoded* tensor = side_tensor(scale);
    if (tensor == nullptr) continue;
    codes.push_back(model::code_of(c, *tensor, place));
    collect_scale_codes(c, *tensor, place, codes);
  }
}

bool is_decoded(const Case& c, const model::Place& place) {
  return place.masked.empty() || c.output.masked == Masked::CodeZero;
}

}  // namespace

bool relaxes_values(const Contract& contract) {
  return contract.any_zero_sign || contract.flushed_subnormals || contract.scale_codes;
}

std::vector<std::uint32_t> scale_codes_at(const Case& c, const Coords& x) {
  const model::Place place = model::operand_place(c, x);
  std::vector<std::uint32_t> codes;
  if (is_decoded(c, place)) collect_scale_codes(c, c.operand.values, place, codes);
  return codes;
}

bool may_hold_anything(const Contract& contract, const Case& c, const Coords& x) {
  const std::optional<CodeRange>& range = contract.scale_codes;
  const auto outside = [&](std::uint32_t code) { return code < range->first || code > range->last; };
  return range && std::ranges::any_of(scale_codes_at(c, x), outside);
}

bool excuses(const Contract& contract, const Case& c, const Coords& x, std::uint32_t actual) {
  const OutputType type = c.output.type;
  const model::Place place = model::operand_place(c, x);
  const std::optional<std::uint32_t> exact = model::output_bits_at(c, place);
  if (type == OutputType::Code || !exact) return false;

  if (may_hold_anything(contract, c, x)) return true;
  const auto matches = [&](std::uint32_t bits) {
    return same_element(type, bits, actual) || (contract.any_zero_sign && ((bits | actual) & ~sign_bit(type)) == 0);
  };
  if (matches(*exact)) return true;
  if (!contract.flushed_subnormals || !is_decoded(c, place)) return false;
  const std::uint32_t code = place.masked.empty() ? model::code_of(c, c.operand.values, place) : 0;
  const std::uint32_t ftz = model::output_bits(type, flushed_decoding(c, c.operand.values, code, place));
  return matches(ftz) || matches(flushed_bits(type, ftz)) || matches(flushed_bits(type, *exact));
}

}  // namespace tile_verify
