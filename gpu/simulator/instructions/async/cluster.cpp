// A cluster's barrier and addresses, and the registers that a block's warps trade.
#include "instructions/async/operands.hpp"

namespace tile_verify::ptx {
namespace clusters {

using enum Type;

constexpr u32 kFewestRegisters = 24;
constexpr u32 kRegistersOfALane = 2048;  // A multiprocessor's 65,536, over the 32 lanes.

void arrive(Warp& warp, const Op& op, Mask lanes) {
  warp.block().cluster.arrive(warp, op, lanes, warp.views.offer(lanes, op.order));
}

void wait(Warp& warp, const Op& op, Mask lanes) {
  finish_poll(warp, op, lanes, warp.block().cluster.depart(warp, lanes), nullptr, "the cluster's barrier");
}

void map_address(Warp& warp, const Op& op, Mask lanes) {
  warp.use(op.source(1), lanes, Use::Address, op);
  const Block& block = warp.block();
  for (const int lane : LanesOf{lanes}) {
    // A rank past the last is no fault until the address is used, when it is stray.
    const u64 rank = std::min<u64>(static_cast<u32>(warp[op.source(1)][lane]), block.cluster.size());
    const u64 address = in_rank(warp[op.source(0)][lane], rank == block.rank ? std::nullopt : std::optional(rank));
    warp.put(op.result(0), lane, address, warp.taint(op.source(0), lane));
  }
}

void find_rank(Warp& warp, const Op& op, Mask lanes) {
  use_as_addresses(warp, op, lanes);
  for (const int lane : LanesOf{lanes}) {
    warp.put(op.result(0), lane, owner_of(warp, static_cast<u32>(warp[op.source(0)][lane])).rank);
  }
}

// PTX does not say what a warp starts with, so one that has not asked counts as having the fewest.
void claim_registers(Warp& warp, const Op& op, Mask lanes) {
  Block& block = warp.block();
  u32 total = static_cast<u32>(op.immediate);
  for (u32 other = 0; other < kWarpSize; ++other) {
    if (other == warp.index() || block.live_lanes(other) == 0) continue;
    const auto known = block.async.registers.find(other);
    total += known == block.async.registers.end() ? kFewestRegisters : known->second;
  }
  if (total <= kRegistersOfALane) {
    block.async.registers[warp.index()] = static_cast<u32>(op.immediate);
    ++warp.machine.stores;
  }
  finish_poll(warp, op, lanes, total <= kRegistersOfALane ? lanes : 0, nullptr, "more registers than a block has");
}

void decode_map(Instruction& in) {
  in.take_space();
  const Slots sources = in.sources_from(1, in.take_type({U32, U64}), in.mnemonic() == "mapa" ? 2 : 1);
  in.execute(sources.size() == 2 ? map_address : find_rank, {in.result()}, sources);
}

void decode_registers(Instruction& in) {
  in.require_one_of({"inc", "dec"});
  in.require(in.take("sync") && in.take("aligned") && in.take("u32"));
  in.expect_operands(1);
  const u64 count = in.literal(0);
  if (count < kFewestRegisters || count > 256 || count % 8 != 0) in.malformed("takes a multiple of 8 from 24 to 256");
  emit_wait(in, claim_registers, static_cast<s64>(count));
}

constexpr Mnemonic kMnemonics[] = {{"mapa", decode_map}, {"getctarank", decode_map}, {"setmaxnreg", decode_registers}};

}  // namespace clusters

std::span<const Mnemonic> cluster_mnemonics() { return clusters::kMnemonics; }

void decode_cluster_barrier(Instruction& in) {
  in.take("aligned");
  in.expect_operands(0);
  if (in.require_one_of({"arrive", "wait"}) == 1) {
    in.take("acquire");
    return emit_wait(in, clusters::wait);
  }
  const bool releases = in.take("release") || !in.take("relaxed");
  in.execute(clusters::arrive, {}, {}).order = {.scope = Scope::Cluster, .releases = releases};
}

}  // namespace tile_verify::ptx
