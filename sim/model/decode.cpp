#include "model/decode.hpp"

#include "model/floats.hpp"

namespace tile_verify::model {

std::uint32_t code_of(const Case& c, const Encoded& encoded, const Place& place) {
  if (axes_of(encoded).meets(place.masked)) return 0;
  const auto value_at = [&](const Tensor& tensor, Index index) {
    return static_cast<std::uint32_t>(code_at(c.buffer(tensor.buffer), tensor.type, index));
  };
  std::uint32_t code = 0;
  for (int field = 0; field < encoded.fields; ++field)
    code |= value_at(encoded.codes, field_index(c, encoded, place.a, field)) << field * bits_of(encoded.codes.type);
  if (encoded.high) code |= value_at(*encoded.high, index_of(*encoded.high, place.a)) << field_bits(encoded);
  return code;
}

float plain_value(const Case& c, const Encoded& encoded, std::uint32_t code) {
  if (encoded.codebook)
    return F32{static_cast<std::uint32_t>(code_at(c.buffer(*encoded.codebook), Type::F32, code))}.value();
  return value_of_code(encoded.high || encoded.fields > 1 ? Type::U32 : encoded.codes.type, code);
}

float decoded_value(const Case& c, const Encoded& encoded, std::uint32_t code, const Place& place) {
  float v = plain_value(c, encoded, code);
  if (encoded.zero) v = v - side_value(c, *encoded.zero, place);
  if (!encoded.scales.empty()) {
    float scale = side_value(c, encoded.scales.front(), place);
    for (const Side& next : std::span(encoded.scales).subspan(1)) scale = scale * side_value(c, next, place);
    v = v * scale;
  }
  if (encoded.divisor) v = v / side_value(c, *encoded.divisor, place);
  if (encoded.bias) v = v + side_value(c, *encoded.bias, place);
  return v;
}

float side_value(const Case& c, const Side& side, const Place& place) {
  const Encoded* tensor = side_tensor(side);
  if (tensor == nullptr) return std::get<F32>(side).value();
  return decoded_value(c, *tensor, code_of(c, *tensor, place), place);
}

std::optional<std::uint32_t> output_bits_at(const Case& c, const Place& place) {
  const bool masked = !place.masked.empty();
  if (masked && c.output.masked == Masked::Untouched) return std::nullopt;
  if (masked && c.output.masked == Masked::Zero) return 0;
  const std::uint32_t code = masked ? 0 : code_of(c, c.operand.values, place);
  if (c.output.type == OutputType::Code) return code;
  return output_bits(c.output.type, decoded_value(c, c.operand.values, code, place));
}

}  // namespace tile_verify::model
