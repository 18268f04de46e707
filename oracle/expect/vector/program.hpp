// The decoding of a tile, as a list of stages. Each fills an array of floats from a tensor or from earlier arrays.
#pragma once

#include "vector/fetch.hpp"
#include "vector/tile.hpp"

namespace tile_verify::vectorised {

// One float for each `grain` cells of the tile, so that a scale is decoded once for its block.
struct Array {
  Index start = 0;  // In a thread's floats.
  Index grain = 1;
};

struct DecodeStage {
  Fetch codes;
  std::optional<Fetch> high;
  bool is_operand = false;  // Its code is 0 under any mask, not only one of an axis that it names.
  std::vector<float> table;
  Kernels::Decode kernel = nullptr;
  Index run = kBatch;  // The values over which each of the next three is constant.
  Array zero, scale, bias;
};

struct RepeatStage {
  Array from;
};

struct CombineStage {
  Operation operation{};
  Array left, right;
};

struct Stage {
  std::variant<DecodeStage, RepeatStage, CombineStage> work;
  Array result;
};

struct Constant {
  Index start = 0;
  float value = 0;
};

struct Program {
  std::vector<Stage> stages;  // The last gives the operand's values, one for each cell.
  std::vector<Constant> constants;
  Index floats = 0;
  Index code_room = 0;  // In bytes, for any one tensor,
  Index high_room = 0;  // and any `high`.
};

// Not with fields, a lookup, or a codebook of over 256 entries.
bool can_plan(const Case& c);

Program program_of(const Case& c, const Sources& sources, const ValueLayouts& layouts, const Tile& tile,
                   const Kernels& kernels);

}  // namespace tile_verify::vectorised
