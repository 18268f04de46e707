// The oracle's own tile, which has nothing to do with the case's levels: some steps along one axis, by the whole of
// every later axis. It is chosen so that each tensor's codes lie in the same pattern in every tile.
#pragma once

#include "vector/layout.hpp"

namespace tile_verify::vectorised {

// A tile's codes stay in the first-level cache, and its values in the second.
inline constexpr Index kMaxTileCells = 16384;

struct Tile {
  AxisId axis{};            // Later axes have no window and no pages, and their output is contiguous.
  Index step_cells = 1;     // The cells of the later axes.
  Index steps = 1;          // Along `axis`.
  Index alignment = 1;      // A tile starts at a multiple of this along `axis`, in the operand's coordinates.
  bool steps_jump = false;  // A table or an index tensor places each step by itself.

  Index cells() const { return steps * step_cells; }
};

Tile tile_of(const Case& c, std::span<const DigitLayout> layouts, const DigitLayout& output);

// The digits of a cell's number in the tile, with a tensor's strides.
Digits digits_in(const Space& space, const Tile& tile, const DigitLayout& layout);

}  // namespace tile_verify::vectorised
