// Where a row's elements go in the output, and which of them the walk lets through.
#pragma once

#include "vector/tile.hpp"
#include "vector/window.hpp"

namespace tile_verify::vectorised {

struct OutputRow {
  StepSpan steps;     // Those that the output's window keeps.
  Index element = 0;  // Without the part that the tile's axis adds.
  Index shift = 0;    // From a step to the output's coordinate.
  Index cell = 0;     // That of step 0, row-major.
};

class Destination {
 public:
  Destination(const Case& c, const Sources& sources, const Tile& tile, const DigitLayout& layout,
              std::span<std::uint8_t> output);

  Index step_bytes() const { return step_bytes_; }
  bool outgrows_cache() const { return outgrows_cache_; }

  // The row of so many steps from the cell `x`, whose row-major number is `cell`.
  OutputRow row_from(const Coords& x, Index steps, Index cell) const;

  // Null unless the steps from this one on lie side by side, and are all written.
  std::uint8_t* address_of(const OutputRow& row, Index step) const {
    return contiguous_ ? output_ + (row.element + (step + row.shift) * tile_.step_cells) * element_bytes_ : nullptr;
  }

  // Each step takes its elements `from_step` bytes after those of the one before.
  void put(const OutputRow& row, StepSpan steps, const std::uint8_t* from, Index from_step) const;

 private:
  const Tile& tile_;
  const DigitLayout& layout_;
  Window window_;
  std::uint8_t* output_;
  Index element_bytes_;
  Index step_bytes_;
  std::vector<bool> visited_;  // For each cell; empty where the walk visits them all.
  bool contiguous_;
  bool outgrows_cache_;
};

}  // namespace tile_verify::vectorised
