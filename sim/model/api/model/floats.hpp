// The value of a code, and the code of a value. Narrow floats are bits.
#pragma once

#include <tile_verify/case.hpp>

namespace tile_verify::model {

struct F16 {
  std::uint16_t bits = 0;
};

struct Bf16 {
  std::uint16_t bits = 0;
};

// Rounded to f32, which is exact for all but wide integers.
float value_of_code(Type type, std::uint32_t code);

// To nearest even, overflowing to infinity. A NaN has the sign clear and every other bit set.
F16 to_f16(float value);
Bf16 to_bf16(float value);
F32 to_f32(float value);

// For a float output type.
std::uint32_t output_bits(OutputType type, float value);
float output_value(OutputType type, std::uint32_t bits);

}  // namespace tile_verify::model
