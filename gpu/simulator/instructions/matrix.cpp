// A warp's matrix instructions. Lane 4g + t holds a piece of row g (and g + 8), from column t times its width.
#include "instructions/rounding.hpp"
#include "machine/access.hpp"

namespace tile_verify::ptx {
namespace matrix {

using enum Type;

constexpr int kRows = 8;
constexpr int kRowBytes = 16;

void require_whole_warp(Warp& warp, const Op& op, Mask lanes) {
  if (lanes == kAllLanes) return;
  warp.machine.findings.end_launch(FaultKind::StuckBarrier, warp.actor(first_lane(lanes), op),
                                   "it needs all 32 lanes of its warp");
}

// The row, and the byte in it, of one 16-bit half of a lane's register. `variant` is 1 for .trans.
std::pair<int, int> row_and_byte(const Op& op, int lane, int half) {
  const int across = 2 * (lane % 4) + half;
  return op.mode.variant != 0 ? std::pair{across, 2 * (lane / 4)} : std::pair{lane / 4, 2 * across};
}

// Lane 8m + r gives the address of row r of matrix m.
Place row_place(Warp& warp, const Op& op, int lane) {
  warp.use(op.source(0), lane_bit(lane), Use::Address, op);
  return place_of(op, warp[op.source(0)][lane]);
}

bool load_usual(Warp& warp, const Op& op) {
  WarpAccess rows(static_cast<Mask>(low_bits(u64{kRows} * op.result_count)), kRowBytes);
  if ((warp.tainted_lanes(op.source(0)) & rows.lanes) != 0 || !shared_addresses(warp, op, rows) ||
      !warp.shared.try_read(warp.views, warp.actor(0, op), rows)) {
    return false;
  }
  const u8* bytes = warp.shared.bytes();
  for (int m = 0; m < op.result_count; ++m) {
    Lanes& result = warp.writable(op.result(m));
    for (int lane = 0; lane < kWarpSize; ++lane) {
      std::array<u16, 2> halves{};
      for (int half = 0; half < 2; ++half) {
        const auto [row, byte] = row_and_byte(op, lane, half);
        std::memcpy(&halves[half], bytes + rows.at[kRows * m + row] + byte, 2);
      }
      result[lane] = std::bit_cast<u32>(halves);
    }
    warp.clear_taint(op.result(m), kAllLanes);
  }
  return true;
}

void load(Warp& warp, const Op& op, Mask lanes) {
  require_whole_warp(warp, op, lanes);
  if (load_usual(warp, op)) return;
  std::array<Datum, kWarpSize> rows;
  for (int lane = 0; lane < kRows * op.result_count; ++lane)
    read(warp, warp.actor(lane, op), row_place(warp, op, lane), kRowBytes, rows[lane]);
  for (int m = 0; m < op.result_count; ++m) {
    for (const int lane : LanesOf{lanes}) {
      Datum pair;
      for (int half = 0; half < 2; ++half) {
        const auto [row, byte] = row_and_byte(op, lane, half);
        const Datum& from = rows[kRows * m + row];
        pair.set(2 * half, 2, from.value(byte, 2), from.taint_of(byte, 2, warp.machine.findings));
      }
      warp.put(op.result(m), lane, pair.value(0, 4), pair.taint_of(0, 4, warp.machine.findings));
    }
  }
}

void store(Warp& warp, const Op& op, Mask lanes) {
  require_whole_warp(warp, op, lanes);
  const int count = op.source_count - 2;
  std::array<Datum, kWarpSize> rows;
  for (int m = 0; m < count; ++m) {
    for (const int lane : LanesOf{lanes}) {
      const Taint taint = warp.taint(op.source(1 + m), lane);
      for (int half = 0; half < 2; ++half) {
        const auto [row, byte] = row_and_byte(op, lane, half);
        rows[kRows * m + row].set(byte, 2, warp[op.source(1 + m)][lane] >> 16 * half,
                                  {taint.bits >> 16 * half, taint.origin});
      }
    }
  }
  for (int lane = 0; lane < kRows * count; ++lane)
    write(warp, warp.actor(lane, op), row_place(warp, op, lane), kRowBytes, rows[lane]);
}

void decode_transfer(Instruction& in) {
  in.require(in.take("sync") && in.take("aligned") && in.take("m8n8") && in.take("b16"));
  const std::size_t count = std::size_t{1} << in.require_one_of({"x1", "x2", "x4"});
  const Mode mode{.variant = in.take("trans")};
  const StateSpace space = in.take_space();
  in.expect_operands(2);
  const bool loads = in.mnemonic() == "ldmatrix";
  Slots sources = loads ? Slots{} : in.sources(1, B32, count);
  sources.push_back(in.constant(kAllLanes));
  emit_access(in, loads ? load : store, in.address(loads ? 1 : 0, space), loads ? in.results(0, count) : Slots{},
              sources, mode)
      .kind = OpKind::Collective;
}

constexpr Mnemonic kMnemonics[] = {{"ldmatrix", decode_transfer}, {"stmatrix", decode_transfer}};

}  // namespace matrix

std::span<const Mnemonic> matrix_mnemonics() { return matrix::kMnemonics; }

}  // namespace tile_verify::ptx
