#include "instructions/async/operands.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx {
namespace {

u64 windowed(u64 base, u64 offset, u64 window, Mode mode) {
  return (mode.narrow_address ? static_cast<u32>(base + offset) : base + offset) + window;
}

}  // namespace

Slot generic_address(Instruction& in, std::size_t operand, StateSpace space) {
  const Address address = in.address(operand, space);
  return in.compute(rule<windowed>(Flow::Upward), in.temporary(64),
                    {address.base, in.constant(address.offset), in.constant(window_of(address.space))},
                    {.narrow_address = address.narrow});
}

void use_as_addresses(Warp& warp, const Op& op, Mask lanes) {
  for (const Slot source : op.sources()) warp.use(source, lanes, Use::Address, op);
}

Place in_block_of_rank(Warp& warp, Actor user, Place place, std::uint64_t rank) {
  const Block& block = warp.block();
  if (rank >= block.cluster.size()) {
    warp.machine.findings.end_launch(
        FaultKind::Trap, user, fmt::format("a cluster of {} has no block of rank {}", block.cluster.size(), rank));
  }
  return {place.space, in_rank(place.address, rank == block.rank ? std::nullopt : std::optional(rank))};
}

void emit_wait(Instruction& in, Handler poll, std::int64_t immediate, const Slots& sources) {
  const std::uint32_t start = in.builder().next_op();
  const Slot passed = in.temporary(1);
  in.execute(poll, {passed}, sources).immediate = immediate;
  in.builder().emit(OpKind::Branch, {}, {&passed, 1}).immediate = start;
}

void finish_poll(Warp& warp, const Op& op, Mask lanes, Mask passed, const Mbarrier* barrier, std::string_view cause) {
  for (const int lane : LanesOf{lanes}) warp.put(op.result(0), lane, passed >> lane & 1);
  std::map<std::uint32_t, Wait>& waits = warp.block().async.waits;
  std::erase_if(waits, [&](const auto& each) {
    return each.first / kWarpSize == warp.index() && (lanes >> each.first % kWarpSize & 1) != 0;
  });
  if (passed == lanes) return;
  const Actor waiter = warp.actor(first_lane(lanes & ~passed), op);
  waits[waiter.thread] = {waiter, barrier, cause};
  warp.note_poll(op.site);
}

std::uint64_t uniform_value(Warp& warp, const Op& op, Slot slot, Mask lanes) {
  warp.use(slot, lanes, Use::Address, op);
  if (!is_uniform(warp[slot], lanes)) {
    warp.machine.findings.end_launch(FaultKind::Trap, warp.actor(first_lane(lanes), op),
                                     "its lanes give different addresses");
  }
  return warp[slot][first_lane(lanes)];
}

BlockId agent_in(std::optional<BlockId>& slot, Warp& warp, Agent kind) {
  if (!slot) slot = warp.machine.clock.new_copier(warp.block().order.id, kind);
  return *slot;
}

}  // namespace tile_verify::ptx
