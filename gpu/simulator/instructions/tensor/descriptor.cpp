#include "instructions/tensor/descriptor.hpp"

#include "instructions/async/operands.hpp"
#include "instructions/async/tensor_map.hpp"

namespace tile_verify::ptx::tensor {

// The offsets are those of the PTX manual's "Canonical Layouts".
u32 SharedMatrix::offset_of(u32 line, u32 piece) const {
  return line / kLines * stride + line % kLines * span + piece * (span > kPieceBytes ? kPieceBytes : leading);
}

void SharedMatrix::read_piece(Warp& warp, Actor actor, BlockId reader, u32 offset, int size, Datum& into) const {
  const Place place{StateSpace::Shared, swizzled(warp.shared.address_of(start) + offset, span)};
  ptx::read(warp, actor, place, size, into, {.copier = reader});
}

void SharedMatrix::read(Warp& warp, Actor actor, BlockId reader, u32 first_line, Coding coding, Factor& into) const {
  const bool is_swizzled = span > kPieceBytes;
  AlongK<u32> codes;
  into.depth = 2 * kPieceBytes * 8 / coding.bits;
  into.is_suspect = false;
  // `place` gives the k and the line of the piece's i-th element.
  const auto take = [&](u32 offset, int size, const auto& place) {
    Datum piece;
    piece.bytes.fill(0);
    read_piece(warp, actor, reader, offset, size, piece);
    for (int i = 0; i < 8 * size / coding.bits; ++i) {
      const auto [k, line] = place(i);
      const int byte = i * coding.bits / 8;
      codes[k][line] = static_cast<u32>(piece.value(byte, 4) >> i * coding.bits % 8);
      if (piece.tainted == 0) continue;
      const Taint taint = piece.taint_of(byte, (coding.bits + 7) / 8, warp.machine.findings);
      if (taint.bits != 0) into.suspect(k, line, taint.origin);
    }
  };
  const int each = 8 * kPieceBytes / coding.bits;
  for (int line = 0; line < kLines && !is_transposed; ++line) {
    for (int half = 0; half < 2; ++half) {
      take(offset_of(first_line + line, half), kPieceBytes, [&](int i) { return std::pair{half * each + i, line}; });
    }
  }
  for (int k = 0; k < into.depth && is_transposed; ++k) {
    for (int line = 0; line < kLines; line += each) {
      const u32 byte = (first_line + line) * coding.bits / 8;
      const u32 offset = byte % span + byte / span * (is_swizzled ? leading : stride) + k % 8 * span +
                         k / 8 * (is_swizzled ? stride : leading);
      take(offset, std::min<int>(coding.bits, kPieceBytes), [&](int i) { return std::pair{k, line + i}; });
    }
  }
  into.decode(codes, into.depth, coding);
  if (is_negated) into.negate();
}

}  // namespace tile_verify::ptx::tensor
