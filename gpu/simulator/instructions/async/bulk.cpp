// Bulk and tensor copies and reductions, and st.async. The mode's space is the target's.
#include "instructions/async/transfer.hpp"

namespace tile_verify::ptx {
namespace bulk {

using enum Type;

template <u64 (*Copy)(BulkTransfer&, Place, Place)>
void copy_each(Warp& warp, const Op& op, Mask lanes) {
  use_as_addresses(warp, op, lanes);
  for (const int lane : LanesOf{lanes}) {
    const Actor actor = warp.actor(lane, op);
    const auto run = [&](Place to, Mbarrier* barrier) {
      BulkTransfer transfer(warp, op, lane, barrier);
      transfer.finish(Copy(transfer, to, place_in(warp, op.source(kBulkSource), lane)));
    };
    const Place to = place_in(warp, op.source(kBulkTarget), lane);
    const Place barrier = place_in(warp, op.source(kBulkBarrier), lane);
    if (op.mode.space != StateSpace::Shared) {
      warp.block().async.bulk_commits.try_emplace(actor.thread);
      run(to, nullptr);
    } else if (op.immediate == 0) {
      run(to, &mbarrier_at(warp, actor, barrier));
    }
    for (const int rank : LanesOf{op.immediate == 0 ? 0U : static_cast<u16>(warp[op.source(kBulkRanks)][lane])}) {
      run(in_block_of_rank(warp, actor, to, rank),
          &mbarrier_at(warp, actor, in_block_of_rank(warp, actor, barrier, rank)));
    }
  }
}

// Its values follow the first sources.
void store_each(Warp& warp, const Op& op, Mask lanes) {
  warp.use(op.source(kBulkTarget), lanes, Use::Address, op);
  warp.use(op.source(kBulkBarrier), lanes, Use::Address, op);
  const int each = bytes_of(op.mode.type);
  for (const int lane : LanesOf{lanes}) {
    Datum datum;
    int size = 0;
    for (const Slot value : op.sources().subspan(kBulkRest)) {
      datum.set(std::exchange(size, size + each), each, warp[value][lane], warp.taint(value, lane));
    }
    BulkTransfer transfer(warp, op, lane,
                          &mbarrier_at(warp, warp.actor(lane, op), place_in(warp, op.source(kBulkBarrier), lane)));
    transfer.put(place_in(warp, op.source(kBulkTarget), lane), size, datum, op.mode.type);
    transfer.finish(size);
  }
}

void commit_group(Warp& warp, const Op& op, Mask lanes) {
  const Time now = warp.machine.clock.tick();
  auto& commits = warp.block().async.bulk_commits;
  for (const int lane : LanesOf{lanes}) {
    if (const auto issuer = commits.find(warp.actor(lane, op).thread); issuer != commits.end())
      issuer->second.push_back(now);
  }
}

// The newest `immediate` groups may stay in flight. `variant` is 1 where it waits only until the sources have been
// read.
void wait_group(Warp& warp, const Op& op, Mask lanes) {
  Asynchrony& async = warp.block().async;
  for (const int lane : LanesOf{lanes}) {
    const auto issuer = async.bulk_commits.find(warp.actor(lane, op).thread);
    if (issuer == async.bulk_commits.end() || std::ssize(issuer->second) <= op.immediate) continue;
    const Time time = issuer->second.end()[-op.immediate - 1];
    Knowledge done = Knowledge::of_lanes(*async.bulk_reader, warp.index(), lane_bit(lane), time);
    if (op.mode.variant == 0) done |= Knowledge::of_lanes(*async.bulk_writer, warp.index(), lane_bit(lane), time);
    warp.views.learn(lane_bit(lane), done);
  }
}

void ignore(Warp& /*warp*/, const Op& /*op*/, Mask /*lanes*/) {}

u8 take_reduction(Instruction& in) {
  return in.require_one_of({"add", "min", "max", "and", "or", "xor", "inc", "dec"}) + 1;
}

void decode_copy(Instruction& in, bool reduces) {
  const bool is_tensor = in.take("tensor");
  const std::size_t axes = is_tensor ? in.require_one_of({"1d", "2d", "3d", "4d", "5d"}) + 1 : 0;
  in.ignore({"tile", "noftz", "cta_group::1"});
  const std::size_t hints = in.take("L2::cache_hint") ? 1 : 0;
  if (in.take("prefetch")) {
    in.require(in.take("L2") && in.take("global"));
    in.take_coordinates(0);
    in.execute(ignore, {}, {});
    return;
  }
  Mode mode{.space = in.take_space(), .variant = reduces ? take_reduction(in) : u8{0}};
  const StateSpace from = in.take_space();
  if (reduces && !is_tensor) mode.type = in.take_type({B32, B64, U32, U64, S32, S64, F16, BF16, F32, F64});
  const bool signals = mode.space == StateSpace::Shared;
  in.require(in.take(signals ? "mbarrier::complete_tx::bytes" : "bulk_group"));
  const bool multicasts = signals && in.take("multicast::cluster");
  const std::size_t barrier = is_tensor ? 2 : 3;
  in.expect_operands(barrier + (signals ? 1 : 0) + (multicasts ? 1 : 0) + hints);
  // A tensor map has a generic address.
  const auto address = [&](std::size_t operand, StateSpace space) {
    return generic_address(in, operand, is_tensor && space == StateSpace::Global ? StateSpace::Generic : space);
  };
  Slots sources{address(0, mode.space), address(1, from), signals ? address(barrier, StateSpace::Shared) : kZero,
                multicasts ? in.source(barrier + 1, U16) : kZero};
  const Slots rest = is_tensor ? in.take_coordinates(signals ? 1 : 0) : Slots{in.source(2, U32)};
  if (is_tensor && rest.size() != axes) in.malformed("has the wrong number of coordinates");
  sources.insert(sources.end(), rest.begin(), rest.end());
  in.builder().program().reads_by_async_proxy |= from == StateSpace::Shared;
  if (reduces) in.remark(Remark::Kind::UnorderedSum);
  in.execute(is_tensor ? copy_each<copy_box> : copy_each<copy_run>, {}, sources, mode).immediate = multicasts ? 1 : 0;
}

}  // namespace bulk

void decode_bulk(Instruction& in) {
  if (in.take("commit_group")) {
    in.expect_operands(0);
    in.execute(bulk::commit_group, {}, {});
  } else if (in.take("wait_group")) {
    const Mode mode{.variant = in.take("read")};
    in.expect_operands(1);
    in.execute(bulk::wait_group, {}, {}, mode).immediate = static_cast<u32>(in.literal(0));
  } else {
    bulk::decode_copy(in, in.take("reduce"));
  }
}

void decode_async_store(Instruction& in) {
  in.require(in.take("mbarrier::complete_tx::bytes"));
  in.ignore({"weak", "relaxed", "cluster"});
  const StateSpace space = in.take_space();
  const int count = in.take_vector();
  const Mode mode{.type = in.take_type(), .variant = in.mnemonic() == "red" ? bulk::take_reduction(in) : u8{0}};
  in.require(!is_pair(mode.type) && bits_of(mode.type) >= 32 && count * bytes_of(mode.type) <= kPieceBytes);
  in.expect_operands(3);
  Slots sources{generic_address(in, 0, space), kZero, generic_address(in, 2, space), kZero};
  for (const Slot value : in.sources(1, mode.type, count)) sources.push_back(value);
  in.execute(bulk::store_each, {}, sources, mode);
}

}  // namespace tile_verify::ptx
