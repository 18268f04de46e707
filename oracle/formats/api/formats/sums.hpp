// The sums that a format stores beside its scales.
#pragma once

#include <tile_verify/tensor.hpp>

#include "formats/catalog.hpp"

namespace tile_verify {

// Of each block of `values`, which have this format. Only Q8_1 has them, each after its block's scale.
inline std::optional<Tensor> stored_sums(const Format& format, const Encoded& values) {
  if (format.name != "q8_1") return std::nullopt;
  Tensor sums = side_tensor(values.scales[0])->codes;
  ++sums.offset;
  return sums;
}

}  // namespace tile_verify
