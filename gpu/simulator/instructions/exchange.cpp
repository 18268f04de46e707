// Threads together: shuffles, votes and barriers.
#include "instructions/lanewise.hpp"
#include "machine/warp.hpp"

namespace tile_verify::ptx {
namespace exchange {

using enum Type;

enum Shuffle : u8 { kUp, kDown, kButterfly, kIndex };
enum Vote : u8 { kAll, kAny, kUniform, kBallot };

// Negative where the lane lies outside the thread's segment.
[[gnu::always_inline]] inline int source_lane(u8 shuffle, int lane, u64 b, u64 c) {
  const int step = static_cast<int>(b & 31);
  const int segment = static_cast<int>(c >> 8 & 31);
  const int bound = (lane & segment) | (static_cast<int>(c & 31) & ~segment);
  const int source = shuffle == kUp          ? lane - step
                     : shuffle == kDown      ? lane + step
                     : shuffle == kButterfly ? lane ^ step
                                             : (lane & segment) | (step & ~segment);
  return (shuffle == kUp ? source >= bound : source <= bound) ? source : -1;
}

template <Shuffle Kind>
void shuffle_whole_warp(Warp& warp, const Op& op, const Lanes& values) {
  const LowWords steps = low_words_of(warp[op.source(1)]);
  const LowWords bounds = low_words_of(warp[op.source(2)]);
  static constexpr auto kLaneAt = [] {
    std::array<int, kWarpSize> lanes{};
    for (int i = 0; i < kWarpSize; ++i) lanes[i] = i / 2 + i % 2 * kHalfWarp;
    return lanes;
  }();
  std::array<int, kWarpSize> sources;
  LowWords found;
  for_lanes(kAllLanes, [&](int i) {
    const int source = source_lane(Kind, kLaneAt[i], steps[i], bounds[i]);
    found[i] = source >= 0 ? 1 : 0;
    sources[i] = source >= 0 ? source : kLaneAt[i];
  });
  Lanes& result = warp.writable(op.result(0));
  for (int i = 0; i < kWarpSize; ++i) result[kLaneAt[i]] = values[sources[i]];
  if (op.result_count == 2) set_low_words<false>(warp.writable(op.result(1)), found);
  for (const Slot each : op.results()) warp.clear_taint(each, kAllLanes);
}

void shuffle(Warp& warp, const Op& op, Mask lanes) {
  warp.views.share_acquired(lanes);
  const Lanes values = warp[op.source(0)];
  if (is_whole_warp(warp[op.source(3)], lanes) && warp.tainted_sources(op) == 0) {
    static const std::array kinds{Copies<shuffle_whole_warp<kUp>>::best(), Copies<shuffle_whole_warp<kDown>>::best(),
                                  Copies<shuffle_whole_warp<kButterfly>>::best(),
                                  Copies<shuffle_whole_warp<kIndex>>::best()};
    return kinds[op.mode.variant](warp, op, values);
  }
  warp.use(op.source(2), lanes, Use::Address, op);
  const Mask tainted = warp.tainted_lanes(op.source(0));
  std::vector<Taint> taints(tainted != 0 ? kWarpSize : 0);
  for (const int lane : LanesOf{tainted}) taints[lane] = warp.taint(op.source(0), lane);
  for (const int lane : LanesOf{lanes}) {
    const int found = source_lane(op.mode.variant, lane, warp[op.source(1)][lane], warp[op.source(2)][lane]);
    const int source = found >= 0 ? found : lane;
    if (const Taint choice = warp.taint(op.source(1), lane); (choice.bits & 31) != 0 && !warp.machine.tracer) {
      warp.put(op.result(0), lane, values[source], {low_bits(32), computed(choice.origin)});
    } else if ((lanes & warp[op.source(3)][lane] & lane_bit(source)) != 0) {
      warp.put(op.result(0), lane, values[source], tainted != 0 ? taints[source] : Taint{});
    } else {
      const Origin absent = warp.machine.findings.suspect(FaultKind::UninitializedRead, warp.actor(lane, op), {},
                                                          "the lane that it reads has exited, or is not in the mask");
      warp.put(op.result(0), lane, warp.machine.garbage(), {low_bits(32), absent});
    }
    if (op.result_count == 2) warp.put(op.result(1), lane, found >= 0 ? 1 : 0);
  }
}

Taint taint_among(Warp& warp, Slot slot, Mask lanes) {
  Taint taint;
  for (const int lane : LanesOf{warp.tainted_lanes(slot) & lanes}) {
    taint = {taint.bits | lane_bit(lane), warp.machine.findings.merge(taint.origin, warp.taint(slot, lane).origin)};
  }
  return taint;
}

void vote(Warp& warp, const Op& op, Mask lanes) {
  warp.views.share_acquired(lanes);
  const Mask set = lanes_where(warp[op.source(0)], lanes);
  const Taint suspect = taint_among(warp, op.source(0), lanes);
  for (const int lane : LanesOf{lanes}) {
    const Mask group = lanes & static_cast<Mask>(warp[op.source(1)][lane]);
    const Mask votes = set & group;
    const u64 unknown = suspect.bits & group;
    if (op.mode.variant == kBallot) {
      warp.put(op.result(0), lane, votes, {unknown, computed(suspect.origin)});
    } else {
      const bool verdict = std::array{votes == group, votes != 0, votes == group || votes == 0}[op.mode.variant];
      warp.put(op.result(0), lane, verdict ? 1 : 0, {unknown != 0 ? 1U : 0U, computed(suspect.origin)});
    }
  }
}

void match(Warp& warp, const Op& op, Mask lanes) {
  warp.use(op.source(0), lanes, Use::Branch, op);
  const Lanes values = warp[op.source(0)];
  for (const int lane : LanesOf{lanes}) {
    const Mask group = lanes & static_cast<Mask>(warp[op.source(1)][lane]);
    Mask equal = 0;
    for (const int other : LanesOf{group}) {
      if (((values[other] ^ values[lane]) & low_bits(bits_of(op.mode.type))) == 0) equal |= lane_bit(other);
    }
    warp.put(op.result(0), lane, op.mode.variant == kAny || equal == group ? equal : 0);
    if (op.result_count == 2) warp.put(op.result(1), lane, equal == group ? 1 : 0);
  }
}

void elect(Warp& warp, const Op& op, Mask lanes) {
  for (const int lane : LanesOf{lanes}) {
    const int leader = first_lane(lanes & static_cast<Mask>(warp[op.source(0)][lane]));
    warp.put(op.result(0), lane, leader);
    if (op.result_count == 2) warp.put(op.result(1), lane, lane == leader ? 1 : 0);
  }
}

void active_mask(Warp& warp, const Op& op, Mask lanes) {
  for (const int lane : LanesOf{lanes}) warp.put(op.result(0), lane, lanes);
}

// The last of `count` sources is the mask of members.
void emit_synchronized(Instruction& in, Handler run, std::size_t count, Mode mode) {
  in.require(in.take("sync"));
  Slots sources = in.sources_from(1, mode.type, count);
  sources.pop_back();
  Slots results{in.result()};
  if (const auto second = in.second_result()) results.push_back(*second);
  in.collective(run, results, sources, in.source(count, B32), mode);
}

void decode_shuffle(Instruction& in) {
  emit_synchronized(in, shuffle, 4,
                    {.type = in.take_type({B32}), .variant = in.require_one_of({"up", "down", "bfly", "idx"})});
}

void decode_vote(Instruction& in) {
  emit_synchronized(in, vote, 2,
                    {.type = in.take_type({Pred, B32}), .variant = in.require_one_of({"all", "any", "uni", "ballot"})});
}

void decode_match(Instruction& in) {
  emit_synchronized(in, match, 2, {.type = in.take_type({B32, B64}), .variant = in.require_one_of({"all", "any"})});
}

void decode_active_mask(Instruction& in) {
  in.take_type({B32});
  in.expect_operands(1);
  in.execute(active_mask, {in.result()}, {});
}

BarrierKind take_barrier_kind(Instruction& in) {
  const bool aligned = in.take("aligned") || in.mnemonic() == "bar";
  if (in.take("sync")) return aligned ? BarrierKind::Sync : BarrierKind::Unaligned;
  if (in.take("arrive")) return BarrierKind::Arrive;
  in.require(in.take("red"));
  in.take_type({U32, Pred});
  return std::array{BarrierKind::Count, BarrierKind::All, BarrierKind::Any}[in.require_one_of({"popc", "and", "or"})];
}

void decode_barrier(Instruction& in) {
  if (in.take("warp")) {
    in.require(in.take("sync"));
    in.builder().emit(OpKind::WarpBarrier, {}, in.sources_from(0, B32, 1));
    return;
  }
  if (in.take("cluster")) return decode_cluster_barrier(in);
  in.take("cta");
  const BarrierKind kind = take_barrier_kind(in);
  const std::size_t first =
      kind >= BarrierKind::Count ? 1 : 0;  // A reduction has a result first, and a predicate last.
  const bool is_counted = in.operand_count() != 1 + 2 * first || kind == BarrierKind::Arrive;
  if (is_counted) in.expect_operands(2 + 2 * first);
  const Slots sources{in.source(first, U32), is_counted ? in.source(first + 1, U32) : kZero,
                      first == 1 ? in.source(in.operand_count() - 1, Pred) : kZero};
  in.builder().emit(OpKind::Barrier, first == 1 ? in.results(0, 1) : Slots{}, sources).mode.variant =
      static_cast<u8>(kind);
}

constexpr Mnemonic kMnemonics[] = {
    {"shfl", decode_shuffle},
    {"vote", decode_vote},
    {"match", decode_match},
    {"activemask", decode_active_mask},
    {"elect", [](Instruction& in) { emit_synchronized(in, elect, 1, {}); }},
    {"bar", decode_barrier},
    {"barrier", decode_barrier},
};

}  // namespace exchange

std::span<const Mnemonic> warp_mnemonics() { return exchange::kMnemonics; }

}  // namespace tile_verify::ptx
