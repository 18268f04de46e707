// Plans the byte shuffles that put one period of a tensor's codes in order.
#pragma once

#include "expect/vector/kernels.hpp"
#include "vector/layout.hpp"

namespace tile_verify::vectorised {

struct Period {
  std::span<const Index> offsets;  // Of each code, in bits from the first.
  int phase = 0;                   // The bit of its byte at which the first code lies.
  int code_bits = 0;
};

struct Shuffles {
  std::vector<ShuffleGroup> groups;
  Kernels::Shuffle kernel = nullptr;  // Null where the codes lie too far apart for shuffles to pay.
};

// `finest` is the first digit of a code's number.
Shuffles shuffles_for(const Kernels& kernels, const Period& period, Digit finest);

}  // namespace tile_verify::vectorised
