// mbarrier. Its scope is ignored: CUTLASS signals other blocks at the default scope, which is that of its own.
#include "instructions/async/operands.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx {
namespace phases {

constexpr int kBytes = 8;
// A live mbarrier's bytes, which show whether something has overwritten it.
constexpr u64 kLive = 0x6D62'6172'7269'6572;
constexpr int kPendingShift = 32;  // In the state that an arrival returns. Its phase is below.

enum Arrival : u8 { kExpects = 1, kDrops = 2, kMustNotComplete = 4 };

void store_word(Warp& warp, Actor actor, Place place, u64 value) {
  Datum datum;
  datum.set(0, kBytes, value, {});
  if (place.space != StateSpace::Shared) {
    warp.machine.findings.end_launch(FaultKind::Trap, actor, "an mbarrier must lie in shared memory");
  }
  if (!write(warp, actor, place, kBytes, datum)) throw LaunchEnded{};
}

void initialize(Warp& warp, const Op& op, Mask lanes) {
  use_as_addresses(warp, op, lanes);
  for (const int lane : LanesOf{lanes}) {
    const Place place = place_in(warp, op.source(0), lane);
    store_word(warp, warp.actor(lane, op), place, kLive);
    Block& owner = owner_of(warp, place.address);
    const Location at = owner.shared.locate(place.address, kBytes);
    owner.async.mbarriers.insert_or_assign(
        at.at, Mbarrier(warp.machine, at.spot, warp.actor(lane, op), static_cast<u32>(warp[op.source(1)][lane])));
  }
}

void invalidate(Warp& warp, const Op& op, Mask lanes) {
  use_as_addresses(warp, op, lanes);
  for (const int lane : LanesOf{lanes}) store_word(warp, warp.actor(lane, op), place_in(warp, op.source(0), lane), 0);
}

// Calls `action` for each mbarrier that the first source names, with the lanes that name it.
template <class Action>
void for_each_mbarrier(Warp& warp, const Op& op, Mask lanes, const Action& action) {
  use_as_addresses(warp, op, lanes);
  const Lanes addresses = warp[op.source(0)];
  while (lanes != 0) {
    Mask alike = 0;
    for (const int lane : LanesOf{lanes}) alike |= addresses[lane] == addresses[first_lane(lanes)] ? lane_bit(lane) : 0;
    lanes &= ~alike;
    const Place place = place_of(StateSpace::Generic, addresses[first_lane(alike)]);
    Mbarrier& barrier = mbarrier_at(warp, warp.actor(first_lane(alike), op), place);
    for (const int lane : LanesOf{alike & (alike - 1)}) barrier.require_initialized(warp, warp.actor(lane, op));
    action(barrier, alike);
  }
}

void arrive(Warp& warp, const Op& op, Mask lanes) {
  const Lanes amounts = warp[op.source(1)];
  const bool expects = (op.mode.variant & kExpects) != 0;
  const auto count_of = [&](int lane) -> u64 { return expects ? 1 : static_cast<u32>(amounts[lane]); };
  for_each_mbarrier(warp, op, lanes, [&](Mbarrier& barrier, Mask left) {
    Mask gathered = 0;
    for (const int lane : LanesOf{left}) {
      if ((gathered & lane_bit(lane)) == 0) {
        // The lanes that fit this phase bring their views as one.
        u64 total = 0;
        for (const int other : LanesOf{left & ~(lane_bit(lane) - 1)}) {
          total += count_of(other);
          if (total <= barrier.pending()) gathered |= lane_bit(other);
        }
        barrier.gather(warp.views.offer(gathered & ~(lane_bit(lane) - 1), op.order));
      }
      const Actor actor = warp.actor(lane, op);
      const u64 phase = barrier.phase();
      warp.put(op.result(0), lane, u64{barrier.pending()} << kPendingShift | static_cast<u32>(phase));
      if (expects) barrier.expect_bytes(actor, static_cast<u32>(amounts[lane]));
      barrier.arrive(actor, count_of(lane), (op.mode.variant & kDrops) != 0);
      if ((op.mode.variant & kMustNotComplete) != 0 && barrier.phase() != phase) {
        warp.machine.findings.end_launch(FaultKind::StuckBarrier, actor, "it completes the phase of " + barrier.name());
      }
    }
  });
}

// `variant` is 1 for complete_tx.
void count_bytes(Warp& warp, const Op& op, Mask lanes) {
  for_each_mbarrier(warp, op, lanes, [&](Mbarrier& barrier, Mask alike) {
    for (const int lane : LanesOf{alike}) {
      const auto bytes = static_cast<u32>(warp[op.source(1)][lane]);
      op.mode.variant == 0 ? barrier.expect_bytes(warp.actor(lane, op), bytes)
                           : barrier.deliver_bytes(warp.actor(lane, op), bytes);
    }
  });
}

// `variant` is 1 where the second source is a parity, and not an arrival's state. Only its lowest bit counts.
void test(Warp& warp, const Op& op, Mask lanes) {
  Mask passed = 0;
  const Mbarrier* awaited = nullptr;
  for_each_mbarrier(warp, op, lanes, [&](Mbarrier& barrier, Mask alike) {
    Mask sure = 0;
    const View* stale = nullptr;
    for (const int lane : LanesOf{alike}) {
      if (((warp[op.source(1)][lane] ^ barrier.phase()) & 1) == 0) {
        awaited = &barrier;
        continue;
      }
      passed |= lane_bit(lane);
      const View& seen =
          op.mode.variant == 0 ? barrier.last_phase() : barrier.last_phase_of_its_parity(warp.views.viewpoint(lane));
      if (&seen == &barrier.last_phase()) {
        sure |= lane_bit(lane);
      } else {
        stale = &seen;
      }
    }
    if (sure != 0) warp.views.accept(sure, barrier.last_phase(), op.order);
    if (stale) warp.views.accept(passed & alike & ~sure, *stale, op.order);
    warp.machine.has_handed_over |= sure != 0;
  });
  finish_poll(warp, op, lanes, passed, awaited);
}

// The copies have been made, so their arrival is due at once. `variant` is 1 unless it was added to the count too.
void arrive_after_copies(Warp& warp, const Op& op, Mask lanes) {
  for_each_mbarrier(warp, op, lanes, [&](Mbarrier& barrier, Mask alike) {
    const Time now = warp.machine.clock.tick();
    for (const int lane : LanesOf{alike}) {
      View brought = warp.views.arrive(lane_bit(lane));
      brought.knows |= Knowledge::of_lanes(warp.block().copier(), warp.index(), lane_bit(lane), now);
      barrier.gather(brought);
      if (op.mode.variant != 0) barrier.arrive(warp.actor(lane, op), 1, false);
    }
  });
}

u32 pending_in(u64 state) { return static_cast<u32>(state >> kPendingShift); }

void decode_arrival(Instruction& in, StateSpace space, bool drops, Order order) {
  const bool expects = in.take("expect_tx");
  const Mode mode{.variant = static_cast<u8>((expects ? kExpects : 0) | (drops ? kDrops : 0) |
                                             (in.take("noComplete") ? kMustNotComplete : 0))};
  if (expects || in.operand_count() != 2) in.expect_operands(3);
  const Slots sources{generic_address(in, 1, space),
                      in.operand_count() == 3 ? in.source(2, Type::U32) : in.constant(1)};
  in.execute(arrive, {in.result()}, sources, mode).order = order;
}

void decode_mbarrier(Instruction& in) {
  enum Form : u8 { kInit, kInval, kExpect, kComplete, kArrive, kArriveAndDrop, kTest, kTry, kPending };
  const std::optional<u8> arrival = in.take_one_of({"arrive", "arrive_drop"});
  const u8 form = arrival ? kArrive + *arrival
                          : in.require_one_of({"init", "inval", "expect_tx", "complete_tx", "arrive", "arrive_drop",
                                               "test_wait", "try_wait", "pending_count"});
  in.take_type({Type::B64});
  const StateSpace space = in.take_space();
  const bool is_ordered = !in.take("relaxed");
  Order order = take_order(in, {Scope::Block});
  order.acquires = order.releases = is_ordered;
  if (arrival) return decode_arrival(in, space, form == kArriveAndDrop, order);
  if (form == kPending) {
    in.compute(rule<pending_in>(), in.result(), in.sources_from(1, Type::B64, 1));
  } else if (form == kTest || form == kTry) {
    const Mode mode{.variant = in.take("parity")};
    if (form == kTest || in.operand_count() != 4) in.expect_operands(3);
    in.execute(test, {in.result()}, {generic_address(in, 1, space), in.source(2, Type::U64)}, mode).order = order;
  } else {
    in.expect_operands(form == kInval ? 1 : 2);
    const Slots sources{generic_address(in, 0, space), form == kInval ? kZero : in.source(1, Type::U32)};
    in.execute(form == kInit    ? initialize
               : form == kInval ? invalidate
                                : count_bytes,
               {}, sources, {.variant = form == kComplete});
  }
}

constexpr Mnemonic kMnemonics[] = {{"mbarrier", decode_mbarrier}};

}  // namespace phases

std::span<const Mnemonic> mbarrier_mnemonics() { return phases::kMnemonics; }

void decode_arrival_after_copies(Instruction& in) {
  in.require(in.take("arrive") && in.take("b64"));
  const Mode mode{.variant = in.take("noinc")};
  in.expect_operands(1);
  in.execute(phases::arrive_after_copies, {}, {generic_address(in, 0, in.take_space())}, mode);
}

Mbarrier& mbarrier_at(Warp& warp, Actor user, Place place) {
  Findings& findings = warp.machine.findings;
  if (place.space != StateSpace::Shared)
    findings.end_launch(FaultKind::Trap, user, "an mbarrier must lie in shared memory");
  Block& owner = owner_of(warp, place.address);
  const Location at = owner.shared.locate(place.address, phases::kBytes);
  const auto found = at.spot.is_inside() ? owner.async.mbarriers.find(at.at) : owner.async.mbarriers.end();
  const bool is_known = found != owner.async.mbarriers.end();
  if (!is_known || std::memcmp(owner.shared.bytes() + at.at, &phases::kLive, phases::kBytes) != 0) {
    findings.report(at.spot.is_inside() ? FaultKind::UninitializedRead : FaultKind::StrayRead, user, at.spot,
                    is_known ? "the mbarrier has been invalidated or overwritten" : "no mbarrier.init comes before it");
    throw LaunchEnded{};
  }
  if (&owner != &warp.block()) owner.cluster.visit(owner, user, user.block);
  found->second.require_initialized(warp, user);
  return found->second;
}

}  // namespace tile_verify::ptx
