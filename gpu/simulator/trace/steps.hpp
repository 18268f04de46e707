// One recorded instruction: which of its inputs' bits matter, whether it wrapped, and how it reads.
#pragma once

#include "trace/tracer.hpp"

namespace tile_verify::ptx {

// The bits of an input that can change these bits of the node.
std::uint64_t bits_needed(const TraceNode& node, std::string_view opcode, int input, std::uint64_t wanted);

// A finite factor of a product whose other factor is zero.
bool is_times_zero(const TraceNode& node, std::string_view opcode, int input);

// Of a sum that is not zero: an addend that is, or a factor of a product that is.
bool adds_nothing(const TraceNode& node, std::string_view opcode, int input);

// It makes a NaN of numbers, or an infinity of finite ones that are not zero.
bool leaves_the_finite(const TraceNode& node, std::string_view opcode);

enum class Overflow : std::uint8_t {
  None,
  IfSigned,  // PTX has one instruction for both, so only a later widening shows which was meant.
  Always,
};

Overflow overflow_of(const TraceNode& node, std::string_view opcode);
bool widens_a_negative(const TraceNode& node, std::string_view opcode);

// Such as "fma.rn.f32(0, -0.375, 0) = 0". Empty for one that only moves bits, or is not its instruction's last step.
std::string step_text(const TraceNode& node, std::string_view opcode);

}  // namespace tile_verify::ptx
