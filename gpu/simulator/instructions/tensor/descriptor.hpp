// A matrix in shared memory, as a descriptor gives it to the tensor cores.
#pragma once

#include "instructions/tensor/fragments.hpp"

namespace tile_verify::ptx::tensor {

struct SharedMatrix {
  u32 start = 0;    // In the block's shared memory. These are all in bytes.
  u32 leading = 0;  // The manual's two offsets.
  u32 stride = 0;
  u32 span = 16;               // Of the swizzle; 16 is none.
  bool is_transposed = false;  // Neighbours in memory are lines, and not steps of k.
  bool is_negated = false;

  // The fields that wgmma's and tcgen05's descriptors share.
  static SharedMatrix of(u64 descriptor, u32 span) {
    const auto field = [&](int position) { return static_cast<u32>(descriptor >> position & 0x3FFF) << 4; };
    return {field(0), field(16), field(32), span};
  }

  u32 offset_of(u32 line, u32 piece) const;  // Of 16 bytes along k, where it is not transposed.
  void read_piece(Warp& warp, Actor actor, BlockId reader, u32 offset, int size, Datum& into) const;
  // Eight lines, each of 32 bytes along k.
  void read(Warp& warp, Actor actor, BlockId reader, u32 first_line, Coding coding, Factor& into) const;
};

}  // namespace tile_verify::ptx::tensor
