// Tensor memory's allocations, loads, stores and copies. Its fences count as ordinary ones, and none is required.
#include "instructions/tensor/tcgen05.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx {
namespace tensor {
namespace {

enum MoveShape : u8 { k32x32, k16x64, k16x128, k16x256, k16x32Twice };

u32 checked_columns(Warp& warp, const Op& op, Slot slot, Mask lanes) {
  matrix::require_whole_warp(warp, op, lanes);
  const auto columns = static_cast<u32>(uniform_value(warp, op, slot, lanes));
  if (!std::has_single_bit(columns) || columns < 32 || columns > TensorMemory::kColumns) {
    warp.machine.findings.end_launch(FaultKind::Trap, warp.actor(0, op),
                                     fmt::format("{} columns is no power of two from 32 to 512", columns));
  }
  return columns;
}

void allocate_columns(Warp& warp, const Op& op, Mask lanes) {
  TensorMemory& memory = tensor_memory_of(warp);
  const Actor actor = warp.actor(0, op);
  if (!memory.may_allocate)
    warp.machine.findings.end_launch(FaultKind::Trap, actor, "the block has relinquished its permit");
  const std::optional<u32> first = memory.allocate(actor, checked_columns(warp, op, op.source(1), lanes));
  if (first) {
    Datum address;
    address.set(0, kWordBytes, *first, {});
    write(warp, actor, place_of(StateSpace::Generic, uniform_value(warp, op, op.source(0), lanes)), kWordBytes,
          address);
    warp.views.synchronize_warp();
  }
  finish_poll(warp, op, lanes, first ? lanes : 0, nullptr, "more tensor memory than there is");
}

void free_columns(Warp& warp, const Op& op, Mask lanes) {
  const u32 columns = checked_columns(warp, op, op.source(1), lanes);
  warp.views.synchronize_warp();
  tensor_memory_of(warp).free(warp, warp.actor(0, op),
                              TensorAddress::of(uniform_value(warp, op, op.source(0), lanes)).column, columns);
  ++warp.machine.stores;
}

void relinquish(Warp& warp, const Op& /*op*/, Mask /*lanes*/) { tensor_memory_of(warp).may_allocate = false; }

// Where a thread's r-th register lies, by the manual's "Data Movement Shape".
TensorAddress place_in_shape(u8 shape, u32 thread, u32 r) {
  switch (shape) {
    case k32x32: return {thread, r};
    case k16x64: return {thread / 4 + thread % 2 * 8, thread / 2 % 2 + 2 * r};
    case k16x128: return {thread / 4 + r % 2 * 8, thread % 4 + r / 2 * 4};
    case k16x256: return {thread / 4 + r / 2 % 2 * 8, thread % 4 * 2 + r % 2 + r / 4 * 8};
    default: return {thread % 16, r};
  }
}

// `variant` is the shape, and `immediate` the columns between a split shape's halves. With the type B16, a register
// holds the low halves of two words.
void move_registers(Warp& warp, const Op& op, Mask lanes) {
  matrix::require_whole_warp(warp, op, lanes);
  const TensorAddress start = TensorAddress::of(uniform_value(warp, op, op.source(0), lanes));
  const u32 own = warp.index() % kWarpsInAGroup * kWarpSize;
  if (start.lane < own || start.lane + (op.mode.variant == k32x32 ? 32 : 16) > own + kWarpSize) {
    warp.machine.findings.end_launch(
        FaultKind::Trap, warp.actor(0, op),
        fmt::format("this warp reaches only lanes {} to {} of tensor memory", own, own + 31));
  }
  const bool loads = op.result_count != 0;
  const std::span<const Slot> slots = loads ? op.results() : op.sources().subspan(1, op.source_count - 2);
  TensorMemory& memory = tensor_memory_of(warp);
  const BlockId agent =
      agent_in(loads ? tensor_agents_of(warp).loads : tensor_agents_of(warp).stores, warp, Agent::BulkCopy);
  const u32 bits = bits_of(op.mode.type);
  for (u32 r = 0; r < slots.size(); ++r) {
    for (const int lane : LanesOf{lanes}) {
      const TensorAddress place = place_in_shape(op.mode.variant, lane, r);
      TensorAddress at =
          start + TensorAddress{place.lane, place.column * (32 / bits) + static_cast<u32>(lane / 16 * op.immediate)};
      u64 value = 0;
      Taint taint;
      for (u32 shift = 0; shift < 32; shift += bits, ++at.column) {
        if (loads) {
          const TensorMemory::Word word = memory.read(warp, warp.actor(lane, op), agent, at);
          value |= (word.bits & low_bits(bits)) << shift;
          taint = {taint.bits | (word.taint.bits & low_bits(bits)) << shift,
                   warp.machine.findings.merge(taint.origin, word.taint.origin)};
        } else {
          const Taint whole = warp.taint(slots[r], lane);
          memory.write(warp, warp.actor(lane, op), agent, at,
                       {static_cast<u32>(warp[slots[r]][lane] >> shift & low_bits(bits)),
                        {whole.bits >> shift & low_bits(bits), whole.origin}});
        }
      }
      if (loads) warp.put(slots[r], lane, value, taint);
    }
  }
}

// `variant` is 1 for stores.
void wait_for_moves(Warp& warp, const Op& op, Mask lanes) {
  matrix::require_whole_warp(warp, op, lanes);
  const std::optional<BlockId> agent =
      op.mode.variant == 0 ? tensor_agents_of(warp).loads : tensor_agents_of(warp).stores;
  if (agent) warp.views.learn(lanes, Knowledge::of_block(*agent, warp.machine.clock.tick()));
}

// `variant` is the rows, which repeat to fill the lanes, and `immediate` the pieces of a row.
void copy_from_shared(Warp& warp, const Op& op, Mask lanes) {
  use_as_addresses(warp, op, lanes);
  const BlockId agent = agent_in(tensor_agents_of(warp).products, warp, Agent::Product);
  for (const int lane : LanesOf{lanes}) {
    const Actor actor = warp.actor(lane, op);
    const SharedMatrix from = fifth_generation_matrix(warp, op, warp[op.source(1)][lane]);
    for (u32 i = 0; i < TensorMemory::kLanes * op.immediate; ++i) {
      const auto [row, piece] = std::pair{i % TensorMemory::kLanes, i / TensorMemory::kLanes};
      Datum datum;
      from.read_piece(warp, actor, agent, from.offset_of(row % op.mode.variant, piece), kPieceBytes, datum);
      for (int at = 0; at < kPieceBytes; at += kWordBytes) {
        const TensorAddress to =
            TensorAddress::of(warp[op.source(0)][lane]) + TensorAddress{row, 4 * piece + at / kWordBytes};
        tensor_memory_of(warp).write(
            warp, actor, agent, to,
            {static_cast<u32>(datum.value(at, kWordBytes)), datum.taint_of(at, kWordBytes, warp.machine.findings)});
      }
    }
  }
}

// The products have been made, so their arrival is due at once. `variant` is 1 where a mask of ranks follows the
// mbarrier.
void commit_to_mbarrier(Warp& warp, const Op& op, Mask lanes) {
  use_as_addresses(warp, op, lanes);
  for (const int lane : LanesOf{lanes}) {
    const Actor actor = warp.actor(lane, op);
    View brought = warp.views.arrive(lane_bit(lane));
    brought.knows |= Knowledge::of_lanes(agent_in(tensor_agents_of(warp).products, warp, Agent::Product), warp.index(),
                                         lane_bit(lane), warp.machine.clock.now());
    const auto signal = [&](Place place) {
      Mbarrier& barrier = mbarrier_at(warp, actor, place);
      barrier.gather(brought);
      barrier.arrive(actor, 1, false);
    };
    const Place place = place_in(warp, op.source(0), lane);
    if (op.mode.variant == 0) signal(place);
    for (const int rank : LanesOf{static_cast<u16>(warp[op.source(1)][lane])})
      signal(in_block_of_rank(warp, actor, place, rank));
  }
}

void decode_register_move(Instruction& in, bool loads) {
  const u8 shape = in.require_one_of({"32x32b", "16x64b", "16x128b", "16x256b", "16x32bx2"});
  const int repeats = 1 << in.require_one_of({"x1", "x2", "x4", "x8", "x16", "x32", "x64", "x128"});
  const std::size_t count = static_cast<std::size_t>(repeats) * (shape == k16x128 ? 2 : shape == k16x256 ? 4 : 1);
  in.require(in.take("b32"));
  const Mode mode{.type = in.take(loads ? "pack::16b" : "unpack::16b") ? Type::B16 : Type::B32, .variant = shape};
  in.expect_operands(shape == k16x32Twice ? 3 : 2);
  Slots sources = loads ? Slots{} : in.sources(in.operand_count() - 1, Type::B32, count);
  sources.insert(sources.begin(), tensor_address(in, loads ? 1 : 0));
  const auto split = static_cast<u16>(shape == k16x32Twice ? in.literal(loads ? 2 : 1) : 0);
  in.collective(move_registers, loads ? in.results(0, count) : Slots{}, sources, in.constant(kAllLanes), mode)
      .immediate = split;
}

void decode_whole_warp_form(Instruction& in) {
  const Slot everyone = in.constant(kAllLanes);
  if (const auto move = in.take_one_of({"ld", "st"})) return decode_register_move(in, *move == 0);
  if (const auto wait = in.take_one_of({"wait::ld", "wait::st"})) {
    in.collective(wait_for_moves, {}, {}, everyone, {.variant = *wait});
    return;
  }
  in.require(in.take("cta_group::1"));
  if (in.take("relinquish_alloc_permit")) {
    in.collective(relinquish, {}, {}, everyone);
  } else if (in.take("b32") && in.take("alloc")) {
    const Slots sources{generic_address(in, 0, in.take_space()), in.source(1, Type::U32)};
    in.collective(matrix::require_whole_warp, {}, {}, everyone);
    emit_wait(in, allocate_columns, 0, sources);
  } else {
    in.require(in.take("dealloc"));
    in.collective(free_columns, {}, in.sources_from(0, Type::U32, 2), everyone);
  }
}

void decode_tcgen05(Instruction& in) {
  if (in.take("sync") && in.take("aligned")) return decode_whole_warp_form(in);
  if (const auto side = in.take_one_of({"fence::before_thread_sync", "fence::after_thread_sync"})) {
    return in.lower_to(*side == 0 ? "fence.release.cluster" : "fence.acquire.cluster", {});
  }
  in.require(in.take("cta_group::1"));
  if (in.take("commit")) {
    in.require(in.take("mbarrier::arrive::one") && in.take("b64"));
    const bool multicasts = in.take("multicast::cluster");
    in.expect_operands(multicasts ? 2 : 1);
    in.execute(commit_to_mbarrier, {},
               {generic_address(in, 0, in.take_space()), multicasts ? in.source(1, Type::U16) : kZero},
               {.variant = multicasts});
    return;
  }
  in.builder().program().reads_by_async_proxy = true;
  if (in.take("mma")) return decode_resident_product(in);
  const u8 shape = in.require_one_of({"32x128b", "128x128b", "128x256b"});
  in.require(in.take("cp") && in.take("warpx4") == (shape == 0));
  in.expect_operands(2);
  in.execute(copy_from_shared, {}, {tensor_address(in, 0), in.source(1, Type::B64)},
             {.variant = static_cast<u8>(shape == 0 ? 32 : 128)})
      .immediate = shape == 2 ? 2 : 1;
}

constexpr Mnemonic kTcgen05Mnemonics[] = {{"tcgen05", decode_tcgen05}};

}  // namespace

TensorMemory& tensor_memory_of(Warp& warp) {
  std::unique_ptr<TensorMemory>& memory = warp.block().async.tensor_memory;
  if (!memory) memory = std::make_unique<TensorMemory>(warp.machine.clock, warp.block().order.id);
  return *memory;
}

SharedMatrix fifth_generation_matrix(Warp& warp, const Op& op, u64 descriptor) {
  const u32 span = std::array<u32, 8>{16, 0, 128, 0, 64, 0, 32, 0}[descriptor >> 61];
  if (span == 0 || (descriptor >> 46 & 0x7F) != 1) {
    throw Unsupported(fmt::format("the matrix descriptor {:#x} is not implemented ({})", descriptor,
                                  warp.machine.program.describe(op.site)));
  }
  return SharedMatrix::of(descriptor, span);
}

Slot tensor_address(Instruction& in, std::size_t operand) { return generic_address(in, operand, StateSpace::Generic); }

}  // namespace tensor

std::span<const Mnemonic> tcgen05_mnemonics() { return tensor::kTcgen05Mnemonics; }

}  // namespace tile_verify::ptx
