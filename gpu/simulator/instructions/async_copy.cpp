// cp.async: a copy is made at once, and its target is off limits until the thread has waited for it.
#include "instructions/lanewise.hpp"
#include "machine/access.hpp"
#include "machine/block.hpp"

namespace tile_verify::ptx {
namespace copying {

// A copy's sources are the two addresses, the source's offset, and the bytes to read. `variant` is the bytes to write.
u32 wanted_by(const Warp& warp, const Op& op, int lane) { return static_cast<u32>(warp[op.source(3)][lane]); }

void copy_checked(Warp& warp, const Op& op, int lane, const u8* source) {
  const Actor actor = warp.actor(lane, op);
  const int size = op.mode.variant;
  const u32 wanted = wanted_by(warp, op, lane);
  if (wanted > op.mode.variant) {
    warp.machine.findings.end_launch(FaultKind::Trap, actor, "the source size exceeds the copy's");
  }
  Datum datum;
  if (source) {
    copy_access(datum.bytes.data(), source, size);
  } else {
    const Place from{StateSpace::Global, warp[op.source(1)][lane] + warp[op.source(2)][lane]};
    read_prefix(warp, actor, from, size, static_cast<int>(wanted), datum);
  }
  write(warp, actor, place_of(op, warp[op.source(0)][lane]), size, datum, {.copier = warp.block().copier()});
}

void copy_async(Warp& warp, const Op& op, Mask lanes) {
  static constexpr std::array<u8, kWidestAccess> kZeros{};
  const int size = op.mode.variant;
  Mask whole = 0;
  Mask empty = 0;
  std::array<const u8*, kWarpSize> sources{};
  for (const int lane : LanesOf{lanes}) {
    if (wanted_by(warp, op, lane) == op.mode.variant) whole |= lane_bit(lane);
    if (wanted_by(warp, op, lane) == 0) empty |= lane_bit(lane);
  }
  warp.use(op.source(0), lanes, Use::Address, op);
  warp.use(op.source(1), lanes & ~empty, Use::Address, op);
  warp.use(op.source(3), lanes, Use::Address, op);
  ++warp.machine.stores;
  for (const int lane : LanesOf{empty}) sources[lane] = kZeros.data();
  const u64 offset = warp[op.source(2)][0];
  WarpAccess target(empty | warp.machine.global.try_read_each(warp[op.source(1)], offset, whole, size, sources), size);
  if (target.lanes != 0 && shared_addresses(warp, op, target) &&
      warp.shared.try_write(warp.views, warp.actor(0, op), target, warp.block().copier())) {
    for (const int lane : LanesOf{target.lanes})
      copy_access(warp.shared.bytes() + target.at[lane], sources[lane], size);
    lanes &= ~target.lanes;
  }
  for (const int lane : LanesOf{lanes}) copy_checked(warp, op, lane, sources[lane]);
}

void commit_group(Warp& warp, const Op& /*op*/, Mask lanes) {
  const Time now = warp.machine.clock.tick();
  for (const int lane : LanesOf{lanes}) warp.copy_groups[lane].push_back(now);
}

// The newest `immediate` committed groups may stay in flight, and so may copies that were never committed.
void wait_group(Warp& warp, const Op& op, Mask lanes) {
  std::array<Time, kWarpSize> done{};
  for (const int lane : LanesOf{lanes}) {
    std::vector<Time>& groups = warp.copy_groups[lane];
    if (std::ssize(groups) <= op.immediate) continue;
    done[lane] = groups.end()[-op.immediate - 1];
    groups.erase(groups.begin(), groups.end() - op.immediate);
  }
  while (lanes != 0) {
    const Time time = done[first_lane(lanes)];
    Mask alike = 0;
    for (const int lane : LanesOf{lanes}) alike |= done[lane] == time ? lane_bit(lane) : 0;
    lanes &= ~alike;
    if (time != 0) warp.views.learn_own(alike, warp.block().copier(), time);
  }
}

u32 size_unless_ignored(bool ignored, u32 size) { return ignored ? 0 : size; }

void decode_copy(Instruction& in) {
  in.require(in.take("async"));
  if (in.take("bulk")) return decode_bulk(in);
  if (in.take("mbarrier")) return decode_arrival_after_copies(in);
  if (const auto which = in.take_one_of({"commit_group", "wait_all", "wait_group"})) {
    in.expect_operands(*which == 2 ? 1 : 0);
    if (*which <= 1) in.execute(commit_group, {}, {});
    const u32 left_in_flight = *which == 2 ? static_cast<u32>(in.literal(0)) : 0;
    if (*which >= 1) in.execute(wait_group, {}, {}).immediate = left_in_flight;
    return;
  }
  in.require(in.take_space() == StateSpace::Shared && in.take_space() == StateSpace::Global);
  const std::size_t hints = take_cache_hints(in);
  const u64 size = in.literal(2);
  if (size != 4 && size != 8 && size != 16) in.malformed("copies 4, 8 or 16 bytes");
  Slot wanted = in.constant(size);
  if (in.operand_count() != 3 + hints) {
    in.expect_operands(4 + hints);
    const Slot given = in.source(3, Type::U32);
    wanted = in.is_predicate(3) ? in.compute(rule<size_unless_ignored>(), in.temporary(32), {given, wanted}) : given;
  }
  const Address source = in.address(1, StateSpace::Global);
  emit_access(in, copy_async, in.address(0, StateSpace::Shared), {}, {source.base, in.constant(source.offset), wanted},
              {.variant = static_cast<u8>(size)});
}

constexpr Mnemonic kMnemonics[] = {{"cp", decode_copy}};

}  // namespace copying

std::span<const Mnemonic> copy_mnemonics() { return copying::kMnemonics; }

}  // namespace tile_verify::ptx
