// Matrices in a warp's registers. A register holds a piece of eight lines, and lane 4g + t the t-th quarter of line
// g's.
#pragma once

#include "instructions/tensor/sums.hpp"
#include "machine/warp.hpp"

namespace tile_verify::ptx::tensor {

// The block scales of eight lines, from the lowest byte of each word.
struct LineScales {
  int count = 1;
  bool are_e4m3 = false;
  std::array<u32, kLines> words{};
  std::array<Taint, kLines> taints{};
};

// A panel, and which of its elements hold no value.
struct Factor : Panel {
  bool is_suspect = false;
  AlongK<Origin> origins;  // Only if it is suspect.

  void suspect(int k, int line, Origin origin) {
    if (!std::exchange(is_suspect, true)) std::fill_n(origins.begin(), depth, std::array<Origin, kLines>{});
    origins[k][line] = origin;
  }

  // Bytes are scaled in place. For 4-bit floats, `by_group` gets what accumulate_groups takes.
  void apply(const LineScales& scales, Coding coding, Panel& by_group);
  // From every `stride`-th register of `slots`.
  void read(const Warp& warp, std::span<const Slot> slots, int stride, int registers, Coding coding);
};

// Eight rows by eight columns of the result. Lane 4g + t holds columns 2t and 2t + 1 of row g.
struct Accumulator {
  std::array<Row, kLines> sums{};
  bool is_suspect = false;
  std::array<std::array<Origin, kLines>, kLines> origins{};

  static int registers_of(Type type) { return type == Type::F16 ? 1 : 2; }
  void read(const Warp& warp, std::span<const Slot> slots, Type type);
  void write(Warp& warp, std::span<const Slot> slots, Type type, bool saturates) const;
  // A sum is suspect if any of its terms is.
  void inherit(Warp& warp, int row, const Factor& rows, const Factor& columns);
};

}  // namespace tile_verify::ptx::tensor
