// Decoding: from codes to the bits of one output element.
#pragma once

#include "model/window.hpp"

namespace tile_verify::model {

// With the bits of `high`. Zero where the tensor, its `high` or its table names a masked axis.
std::uint32_t code_of(const Case& c, const Encoded& encoded, const Place& place);

// The codebook's entry, or the type's value.
float plain_value(const Case& c, const Encoded& encoded, std::uint32_t code);

// The plain value after the zero point, the scales, the divisor and the bias.
float decoded_value(const Case& c, const Encoded& encoded, std::uint32_t code, const Place& place);

float side_value(const Case& c, const Side& side, const Place& place);

// What is written for a cell that reads at this place; none where it is left untouched.
std::optional<std::uint32_t> output_bits_at(const Case& c, const Place& place);

}  // namespace tile_verify::model
