// cp.async: a copy is made at once, and its target is off limits until the thread has waited for it.
#include "instructions/lanewise.hpp"
#include "machine/access.hpp"

namespace tile_verify::ptx {
namespace copying {

// Its sources are the two addresses, the source's offset, and the bytes to read. `variant` is the bytes to write.
void copy_async(Warp& warp, const Op& op, Mask lanes) {
  for (const Slot source : op.sources()) warp.use(source, lanes, Use::Address, op);
  const int size = op.mode.variant;
  for (const int lane : LanesOf{lanes}) {
    const Actor actor = warp.actor(lane, op);
    const auto wanted = static_cast<u32>(warp[op.source(3)][lane]);
    if (wanted > op.mode.variant)
      warp.machine.findings.end_launch(FaultKind::Trap, actor, "the source size exceeds the copy's");
    Datum datum;
    read_prefix(warp, actor, {StateSpace::Global, warp[op.source(1)][lane] + warp[op.source(2)][lane]}, size,
                static_cast<int>(wanted), datum);
    const Place target = place_of(op, warp[op.source(0)][lane]);
    if (write(warp, actor, target, size, datum, WriteKind::Async)) {
      warp.copies.push_back({warp.machine.shared.locate(target.address, size), actor, warp.committed_groups[lane]});
    }
  }
}

void commit_group(Warp& warp, const Op& /*op*/, Mask lanes) {
  for (const int lane : LanesOf{lanes}) ++warp.committed_groups[lane];
}

// The newest `immediate` committed groups may stay in flight, and so may copies that were never committed.
void wait_group(Warp& warp, const Op& op, Mask lanes) {
  std::erase_if(warp.copies, [&](const AsyncCopy& copy) {
    const int lane = static_cast<int>(copy.copier.thread % kWarpSize);
    if ((lanes & lane_bit(lane)) == 0 || warp.committed_groups[lane] - copy.group <= op.immediate) return false;
    warp.machine.shared.await(copy.copier, copy.target);
    return true;
  });
}

u32 size_unless_ignored(bool ignored, u32 size) { return ignored ? 0 : size; }

void decode_copy(Instruction& in) {
  in.require(in.take("async") && !in.take("bulk"));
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
