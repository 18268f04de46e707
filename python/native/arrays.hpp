// A case's buffers as arrays: the type and the shape that a caller would give each.
#pragma once

#include "campaign/subject.hpp"

namespace tile_verify::python {

struct Array {
  Buffer contents;  // Of an output, before the kernel runs.
  Type type = Type::U8;
  std::vector<Index> shape;
};

// One that is packed, or read as several types, is a row of bytes. One with padding is a row of its type.
std::vector<Array> input_arrays(const Specimen& specimen);
std::vector<Array> output_arrays(const Specimen& specimen);

}  // namespace tile_verify::python
