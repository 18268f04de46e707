// An input's values, with what is needed to bound the error of any way of computing them.
#pragma once

#include "consumers/inputs.hpp"

namespace tile_verify::consumer {

// The grain of 0, which is a multiple of everything.
inline constexpr float kGrainOfZero = 0x1p60F;

// Each array has one entry for each cell, row-major.
struct Terms {
  std::vector<float> value;  // The oracle's.
  // With nothing cancelled, (|code| + |zero|) |scale| + |bias|, since a kernel may sum those parts separately.
  std::vector<float> magnitude;
  // A power of two of which each of those parts is a multiple; 0 where a division may round.
  std::vector<float> grain;
  // How far a kernel's own value may be from the oracle's: 0 where Precision::operands holds every step.
  std::vector<float> error;
  int addends = 1;    // Those parts.
  int roundings = 0;  // In the decoding, which a kernel may do after it sums.
  // Empty unless the codes are fp8. A tensor core aligns a subnormal code as if it were this many times as large.
  std::vector<float> lift;
};

// Throws BadInput where an unmasked value is not finite.
Terms terms_of(const ConsumerCase& c, const NamedInput& named);

}  // namespace tile_verify::consumer
