// A quantizer's cells, with their values, their places and their groups. No recipe changes these.
#pragma once

#include "encoding/quantizer.hpp"

namespace tile_verify::encoding {

// What the file gives, where the kernel computes none. Each is the identity where it is absent.
struct Given {
  float zero = 0;
  float scale = 1;  // Beside a computed scale, these two are its own outer ones.
  float divisor = 1;
  float bias = 0;
};

struct Cell {
  Index number = 0;  // Row-major in the space.
  Index code_index = 0;
  Index high_index = 0;
  float value = 0;
  Given given;
};

// The cells that share a computed scale. Without one, a few neighbours.
struct Group {
  std::vector<Cell> cells;
  Index scale_index = 0;
  Index bias_index = 0;
  Index sum_index = 0;
};

// Throws Refused for a target whose tensors do not fit the space or their buffers. The source is valid.
void check_destination(const Quantizer& q);

// The cells that are written, once that check has passed. Throws Refused.
std::vector<Group> groups_of(const Quantizer& q);

}  // namespace tile_verify::encoding
