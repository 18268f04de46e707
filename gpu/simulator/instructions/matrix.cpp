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

// A row of A, a column of B, or one element of C.
template <int Size>
struct Line {
  std::array<double, Size> values{};
  Origin origin = Origin::None;

  void take(Warp& warp, int place, Slot slot, int lane, int element, Type type) {
    const int bits = bits_of(type);
    const u64 code = warp[slot][lane] >> element * bits;
    values[place] = is_integer(type) ? static_cast<double>(static_cast<s64>(extended(code, bits, is_signed(type))))
                                     : widened(format_of(type), type == TF32 ? code >> 13 : code);
    const Taint taint = warp.taint(slot, lane);
    if ((taint.bits >> element * bits & low_bits(bits)) != 0)
      origin = warp.machine.findings.merge(origin, taint.origin);
  }
};

struct Factors {
  std::array<Line<32>, 16> rows;
  std::array<Line<32>, 8> columns;
};

// `variant` is B's registers; A has twice as many. `immediate` is B's type.
Factors factors_of(Warp& warp, const Op& op) {
  const int registers = op.mode.variant;
  const int width = 32 / bits_of(op.mode.source_type);
  Factors factors;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    for (int r = 0; r < registers; ++r) {
      for (int i = 0; i < width; ++i) {
        const int k = (4 * r + lane % 4) * width + i;
        factors.rows[lane / 4].take(warp, k, op.source(2 * r), lane, i, op.mode.source_type);
        factors.rows[lane / 4 + 8].take(warp, k, op.source(2 * r + 1), lane, i, op.mode.source_type);
        factors.columns[lane / 4].take(warp, k, op.source(2 * registers + r), lane, i, static_cast<Type>(op.immediate));
      }
    }
  }
  return factors;
}

u64 accumulator_bits(double sum, Mode mode) {
  if (mode.type != S32) return narrowed(format_of(mode.type), sum, Rounding::NearestEven);
  return static_cast<u64>(static_cast<s64>(mode.satfinite ? std::clamp<double>(sum, INT32_MIN, INT32_MAX) : sum));
}

void multiply(Warp& warp, const Op& op, Mask lanes) {
  require_whole_warp(warp, op, lanes);
  Findings& findings = warp.machine.findings;
  const Factors factors = factors_of(warp, op);
  const int depth = 4 * op.mode.variant * 32 / bits_of(op.mode.source_type);
  const int size = bytes_of(op.mode.type);
  for (const int lane : LanesOf{lanes}) {
    Datum sums;
    for (int i = 0; i < 4; ++i) {
      const Line<32>& row = factors.rows[lane / 4 + 8 * (i / 2)];
      const Line<32>& column = factors.columns[2 * (lane % 4) + i % 2];
      Line<1> sum;
      sum.take(warp, 0, op.source(3 * op.mode.variant + i * size / 4), lane, i % (4 / size), op.mode.type);
      for (int k = 0; k < depth; ++k) sum.values[0] += row.values[k] * column.values[k];
      const Origin origin = findings.merge(sum.origin, findings.merge(row.origin, column.origin));
      sums.set(i * size, size, accumulator_bits(sum.values[0], op.mode),
               {origin == Origin::None ? 0 : ~u64{0}, computed(origin)});
    }
    for (int r = 0; r < op.result_count; ++r)
      warp.put(op.result(r), lane, sums.value(4 * r, 4), sums.taint_of(4 * r, 4, findings));
  }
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

void decode_multiply(Instruction& in) {
  in.require(in.take("sync") && in.take("aligned") && in.take("row") && in.take("col"));
  const int depth = 4 << in.require_one_of({"m16n8k4", "m16n8k8", "m16n8k16", "m16n8k32"});
  Mode mode{.type = in.take_type({F16, F32, S32}),
            .source_type = in.take_type({F16, BF16, TF32, E4M3, E5M2, S8, U8}),
            .satfinite = in.take("satfinite")};
  const Type b_type = in.take_type({F16, BF16, TF32, E4M3, E5M2, S8, U8});
  const std::size_t registers = depth * bits_of(b_type) / 128;
  in.require(in.take_type() == mode.type && bits_of(b_type) == bits_of(mode.source_type) &&
             (registers == 1 || registers == 2));
  in.require(is_integer(b_type) == is_integer(mode.type) && is_integer(b_type) == is_integer(mode.source_type));
  in.expect_operands(4);
  mode.variant = static_cast<u8>(registers);
  const std::size_t accumulators = bytes_of(mode.type);
  Slots sources = in.sources(1, B32, 2 * registers);
  for (const Slot slot : in.sources(2, B32, registers)) sources.push_back(slot);
  for (const Slot slot : in.sources(3, mode.type, accumulators)) sources.push_back(slot);
  if (is_float(mode.type)) in.remark(Remark::Kind::Approximate);
  in.collective(multiply, in.results(0, accumulators), sources, in.constant(kAllLanes), mode).immediate =
      static_cast<s64>(b_type);
}

constexpr Mnemonic kMnemonics[] = {
    {"ldmatrix", decode_transfer}, {"stmatrix", decode_transfer}, {"mma", decode_multiply}};

}  // namespace matrix

std::span<const Mnemonic> matrix_mnemonics() { return matrix::kMnemonics; }

}  // namespace tile_verify::ptx
