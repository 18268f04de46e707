// Cuts the space into rows, a row into runs under one mask and one page, and a run into tiles. A thread has its own.
#pragma once

#include "vector/decoder.hpp"
#include "vector/destination.hpp"
#include "vector/plan.hpp"

namespace tile_verify::vectorised {

class Writer {
 public:
  Writer(const Plan& plan, const Destination& destination);

  // Steps are numbered row-major, over the tile's axis and the earlier ones.
  void write_steps(Index begin, Index end);

 private:
  struct Run {
    StepSpan steps;
    Coords a;  // Of the first step.
    Axes masked;
    bool advances = true;  // Or else every step reads at `a`.
  };

  void write_row(Coords x, Index steps, Index cell);
  void write_masked_or_paged(const OutputRow& row, Run run);
  void write_tiles(const OutputRow& row, Run& run);
  void write_zeros(const OutputRow& row, StepSpan steps);

  const Plan& plan_;
  const Tile& tile_;
  const Destination& destination_;
  Decoder decoder_;
  std::unique_ptr<std::uint8_t[]> elements_;  // Of one tile.
};

}  // namespace tile_verify::vectorised
