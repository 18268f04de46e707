// Runs a program on one tile after another. A thread has its own.
#pragma once

#include "vector/program.hpp"

namespace tile_verify::vectorised {

class Decoder {
 public:
  Decoder(const Program& program, const Tile& tile, const Kernels& kernels, OutputType type);

  // Writes the output's elements for the first `cells` of the tile that starts at `a`, and then anything up to a whole
  // batch. A tensor that names a masked axis gives code 0.
  void decode(const Coords& a, Axes masked, Index cells, std::uint8_t* elements, bool may_stream = false);

 private:
  struct Request {
    const Coords& a;
    Axes masked;
    Index cells;
  };

  bool run(const Stage& stage, const Request& request, float* values, Stores stores = Stores::Cached);
  Codes codes_of(const DecodeStage& stage, const Request& request, Index count);
  void join_wide(const DecodeStage& stage, const std::uint8_t* low, const std::uint8_t* high, Index count);
  float* floats_of(Array array) { return floats_ + array.start; }
  RunValues run_values(Array array) { return {floats_of(array), array.grain == tile_cells_ ? 0 : 1}; }

  const Program& program_;
  const Kernels& kernels_;
  Index tile_cells_;
  OutputType type_;
  bool may_hold_nan_ = false;       // Of the last tile.
  std::unique_ptr<float[]> arena_;  // Holds the next three, aligned.
  float* floats_;
  std::uint8_t* low_;
  std::uint8_t* high_;
  std::vector<std::uint32_t> wide_;
  Bytes low_staging_;
  Bytes high_staging_;
};

}  // namespace tile_verify::vectorised
