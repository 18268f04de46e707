// Combining values: atom and red in memory, and redux across a warp.
#include "instructions/rounding.hpp"
#include "machine/access.hpp"

namespace tile_verify::ptx {
namespace combining {

using enum Type;

enum Operation : u8 { kAdd, kMin, kMax, kAnd, kOr, kXor, kIncrement, kDecrement, kExchange, kCompareAndSwap };

// Zeros are ordered by sign, and a NaN is ignored unless it is to be kept.
u64 float_extreme(FloatFormat format, u64 a, u64 b, bool is_max, bool keeps_nan) {
  const double x = widened(format, a);
  const double y = widened(format, b);
  if (keeps_nan ? std::isnan(x) || std::isnan(y) : std::isnan(x) && std::isnan(y)) return format.nan();
  if (std::isnan(x) || std::isnan(y)) return std::isnan(x) ? b : a;
  return (x < y || (x == y && std::signbit(x))) == is_max ? b : a;
}

Taint spread(Findings& findings, Taint a, Taint b, int bits) {
  return {(a.bits | b.bits) != 0 ? low_bits(bits) : 0, computed(findings.merge(a.origin, b.origin))};
}

// A known 0 settles a bit of an `and`, and a known 1 that of an `or`.
Taint logic_taint(Findings& findings, Mode mode, std::array<u64, 2> values, std::array<Taint, 2> taints) {
  u64 bits = taints[0].bits | taints[1].bits;
  for (int i = 0; i < 2 && mode.variant != kXor; ++i)
    bits &= taints[i].bits | (mode.variant == kAnd ? values[i] : ~values[i]);
  return {bits, bits == 0 ? Origin::None : findings.merge(taints[0].origin, taints[1].origin)};
}

// A racing load may give a compare-and-swap its first guess, which the swap itself then tests.
Taint operand_taint(Warp& warp, const Op& op, Slot operand, int lane) {
  Taint taint = warp.taint(operand, lane);
  Findings& findings = warp.machine.findings;
  if (op.mode.variant != kCompareAndSwap || taint.bits == 0 || !findings.is_racing(taint.origin)) return taint;
  const Actor actor = warp.actor(lane, op);
  if (operand == op.source(1)) {
    const Place place = place_of(op, warp[op.source(0)][lane]);
    findings.note_swap(taint.origin, actor, spot_of(warp, place, bytes_of(op.mode.type)));
  }
  findings.use(taint.origin, Use::Swap, actor);
  return {};
}

// Its sources are the address, an operand for each result, and the value that a swap stores.
void update(Warp& warp, const Op& op, Mask lanes) {
  warp.use(op.source(0), lanes, Use::Address, op);
  Findings& findings = warp.machine.findings;
  const int size = bytes_of(op.mode.source_type);
  const int element_size = bytes_of(op.mode.type);
  const int total = size * op.result_count;
  const Slot swapped = op.sources().back();
  const Manner manner{op.order, /*is_update=*/true};
  if (op.mode.variant == kExchange || op.mode.variant == kCompareAndSwap) warp.machine.may_contend = true;
  for (const int lane : LanesOf{lanes}) {
    const Place place = place_of(op, warp[op.source(0)][lane]);
    Mode mode = op.mode;
    mode.ftz = mode.type == F32 && place.space == StateSpace::Global;
    Datum before;
    Datum after;
    read(warp, warp.actor(lane, op), place, total, before, manner);
    for (int at = 0; at < total; at += element_size) {
      const Slot operand = op.source(1 + at / size);
      Taint taint = operand_taint(warp, op, operand, lane);
      taint.bits = taint.bits >> 8 * (at % size) & low_bits(bits_of(mode.type));
      if (taint.bits == 0) taint = {};
      if (mode.variant == kAnd || mode.variant == kOr || mode.variant == kXor) {
        taint = logic_taint(findings, mode, {warp[operand][lane], before.value(at, element_size)},
                            {taint, before.taint_of(at, element_size, findings)});
      } else if (mode.variant != kExchange) {
        taint = spread(findings, taint, operand_taint(warp, op, swapped, lane), 64);
        taint = spread(findings, taint, before.taint_of(at, element_size, findings), 64);
      }
      const u64 value =
          combined(mode, before.value(at, element_size), warp[operand][lane] >> 8 * (at % size), warp[swapped][lane]);
      after.set(at, element_size, value, taint);
    }
    if (std::memcmp(before.bytes.data(), after.bytes.data(), total) != 0) ++warp.machine.stores;
    write(warp, warp.actor(lane, op), place, total, after, manner);
    for (int i = 0; i < op.result_count; ++i) {
      warp.put(op.result(i), lane, before.value(i * size, size), before.taint_of(i * size, size, findings));
    }
  }
}

void reduce(Warp& warp, const Op& op, Mask lanes) {
  const Lanes& values = warp[op.source(0)];
  while (lanes != 0) {
    const Mask group = lanes & static_cast<Mask>(warp[op.source(1)][first_lane(lanes)]);
    lanes &= ~group;
    u64 total = values[first_lane(group)];
    // A float meets itself too, which makes a lone NaN the canonical one.
    for (const int lane : LanesOf{is_float(op.mode.type) ? group : group & (group - 1)})
      total = combined(op.mode, total, values[lane]);
    Taint taint;
    for (const int lane : LanesOf{group})
      taint = spread(warp.machine.findings, taint, warp.taint(op.source(0), lane), 32);
    for (const int lane : LanesOf{group}) warp.put(op.result(0), lane, total, taint);
  }
}

void decode_update(Instruction& in) {
  if (in.take("async")) return decode_async_store(in);
  const Order order = take_order(in, {Scope::Gpu});
  in.take("noftz");
  const StateSpace space = in.take_space();
  const int count = in.take_vector();
  const Type type = in.take_type({B16, B32, B64, U32, U64, S32, S64, F16, BF16, F32, F64, F16x2, BF16x2});
  const Mode mode{.type = element_of(type),
                  .source_type = type,
                  .variant = in.require_one_of({"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"})};
  in.require((!is_float(mode.type) || mode.variant == kAdd || (mode.variant <= kMax && count > 1)) &&
             count * bytes_of(type) <= 16);
  const std::size_t first = in.mnemonic() == "atom" ? 1 : 0;
  const bool swaps = mode.variant == kCompareAndSwap;
  in.expect_operands(first + 2 + (swaps ? 1 : 0) + (in.take("L2::cache_hint") ? 1 : 0));
  Slots sources = in.sources(first + 1, type, count);
  sources.push_back(swaps ? in.source(first + 2, type) : kZero);
  const Slots results = first == 1 ? in.results(0, count) : Slots(count, in.temporary(64));
  if (is_float(mode.type)) in.remark(Remark::Kind::UnorderedSum);
  emit_access(in, update, in.address(first, space), results, sources, mode).order = order;
}

void decode_reduction(Instruction& in) {
  in.require(in.take("sync"));
  const Mode mode{.type = in.take_type({B32, U32, S32, F32}),
                  .variant = in.require_one_of({"add", "min", "max", "and", "or", "xor"}),
                  .keeps_nan = in.take("NaN")};
  in.require(mode.type == F32 ? mode.variant == kMin || mode.variant == kMax : !mode.keeps_nan);
  Slots sources = in.sources_from(1, mode.type, 2);
  if (mode.type == F32 && in.take("abs")) sources[0] = field_of(in, in.temporary(32), sources[0], 0, 31);
  in.collective(reduce, {in.result()}, {sources[0]}, sources[1], mode);
}

constexpr Mnemonic kMnemonics[] = {{"atom", decode_update}, {"red", decode_update}, {"redux", decode_reduction}};

}  // namespace combining

u64 combined(Mode mode, u64 old, u64 b, u64 c) {
  using namespace combining;
  if (is_float(mode.type)) {
    const FloatFormat format = format_of(mode.type);
    const double x = widened(format, old, mode.ftz);
    const double y = widened(format, b, mode.ftz);
    if (mode.variant != kAdd) return float_extreme(format, old, b, mode.variant == kMax, mode.keeps_nan);
    return finished(format, mode.type == F64 ? x + y : sum_to_odd(x, y, mode.rounding), mode);
  }
  old = extended(old, bits_of(mode.type), is_signed(mode.type));
  b = extended(b, bits_of(mode.type), is_signed(mode.type));
  const bool is_less = is_signed(mode.type) ? static_cast<s64>(old) < static_cast<s64>(b) : old < b;
  switch (mode.variant) {
    case kAdd: return old + b;
    case kMin: return is_less ? old : b;
    case kMax: return is_less ? b : old;
    case kAnd: return old & b;
    case kOr: return old | b;
    case kXor: return old ^ b;
    case kIncrement: return is_less ? old + 1 : 0;
    case kDecrement: return old == 0 || old > b ? b : old - 1;
    case kExchange: return b;
    default: return old == b ? c : old;
  }
}

std::span<const Mnemonic> atomic_mnemonics() { return combining::kMnemonics; }

}  // namespace tile_verify::ptx
