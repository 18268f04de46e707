// Can a buffer be read a tile at a time?
#pragma once

#include <string>

#include "geometry.hpp"

namespace tile_verify::model {

enum class MisfitKind : std::uint8_t {
  NoDims,
  NotPartitioned,
  RunsOut,
  Interleaved,
  Overshoots,
  InnermostStrided,
  Gap,
  StrideInsideLine
};

struct Misfit {
  MisfitKind kind{};
  Index at_fault = 0;  // A piece's count for Interleaved and Overshoots, the values lacking for RunsOut, else a stride.
  bool operator==(const Misfit&) const = default;
};

// The first misfit, or none where the tile (finest first) is served.
std::optional<Misfit> misfit_of(std::span<const LabelledDim> dims, std::span<const Piece> tile);

// Such as "Gap: stride 136 leaves a gap inside the line".
std::string describe(const Misfit& misfit);

}  // namespace tile_verify::model
