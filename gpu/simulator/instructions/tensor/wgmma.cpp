// wgmma. Each warp of a group computes its 16 rows at once, and reads shared memory as the group's agent. A wait ends
// when all four have committed, since kernels let one thread's wait speak for its whole group.
#include "instructions/async/operands.hpp"
#include "instructions/tensor/descriptor.hpp"
#include "instructions/tensor/product.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx {
namespace tensor {
namespace {

constexpr int kARegisters = 4;

// It travels in an operation's `immediate`.
struct GroupProduct {
  Coding a;
  Coding b;
  u8 column_blocks = 0;
  bool has_a_in_registers = false;
  u8 negated = 0;  // A bit for A, and one for B.
  u8 transposed = 0;
};

Warpgroup& group_of(Warp& warp) { return warp.block().async.warpgroups[warp.index() / kWarpsInAGroup]; }

SharedMatrix matrix_of(Warp& warp, const Op& op, Slot slot, int operand) {
  const u64 descriptor = uniform_value(warp, op, slot, kAllLanes);
  const u32 span = std::array<u32, 4>{16, 128, 64, 32}[descriptor >> 62];
  if (span > kPieceBytes && (descriptor >> 49 & 7) != 0) {
    throw Unsupported(
        fmt::format("a descriptor's base offset is not implemented ({})", warp.machine.program.describe(op.site)));
  }
  const auto product = std::bit_cast<GroupProduct>(op.immediate);
  SharedMatrix matrix = SharedMatrix::of(descriptor, span);
  matrix.is_transposed = (product.transposed >> operand & 1) != 0;
  matrix.is_negated = (product.negated >> operand & 1) != 0;
  return matrix;
}

// Its sources are the accumulators, B's descriptor, whether to add the accumulators, and A's descriptor or registers.
void multiply_in_group(Warp& warp, const Op& op, Mask lanes) {
  matrix::require_whole_warp(warp, op, lanes);
  const auto product = std::bit_cast<GroupProduct>(op.immediate);
  const std::span<const Slot> rest = op.sources().subspan(op.result_count);
  const BlockId reader = agent_in(group_of(warp).reader, warp, Agent::Product);
  warp.use(rest[1], lanes, Use::Branch, op);
  std::array<Factor, 2> rows;
  for (u32 down = 0; down < rows.size(); ++down) {
    if (product.has_a_in_registers) {
      rows[down].read(warp, rest.subspan(2 + down), 2, kARegisters / 2, product.a);
      if ((product.negated & 1) != 0) rows[down].negate();
    } else {
      const u32 first_row = (warp.index() % kWarpsInAGroup * 2 + down) * kLines;
      matrix_of(warp, op, rest[2], 0).read(warp, warp.actor(0, op), reader, first_row, product.a, rows[down]);
    }
  }
  const SharedMatrix b = matrix_of(warp, op, rest[0], 1);
  const Summation how = warpgroup_summation(product.a, op.mode.type);
  Factor columns;
  for (u32 across = 0; across < product.column_blocks; ++across) {
    b.read(warp, warp.actor(0, op), reader, across * kLines, product.b, columns);
    for (std::size_t down = 0; down < rows.size(); ++down) {
      const auto slots = op.results().subspan((rows.size() * across + down) * Accumulator::registers_of(op.mode.type));
      Accumulator block;
      if ((warp[rest[1]][0] & 1) != 0) block.read(warp, slots, op.mode.type);
      for (int row = 0; row < kLines; ++row) {
        accumulate(block.sums[row], rows[down], row, columns, how);
        block.inherit(warp, row, rows[down], columns);
      }
      block.write(warp, slots, op.mode.type, op.mode.satfinite);
    }
  }
  warp.accumulators.issue(warp.machine.program, op);
}

void commit_products(Warp& warp, const Op& op, Mask lanes) {
  matrix::require_whole_warp(warp, op, lanes);
  Warpgroup& group = group_of(warp);
  const std::size_t number = warp.accumulators.commit();
  if (group.commits.size() < number) group.commits.resize(number);
  Warpgroup::Commit& commit = group.commits[number - 1];
  commit.warps |= lane_bit(static_cast<int>(warp.index()));
  commit.brought |= warp.views.arrive(kAllLanes);
  commit.brought.knows |= Knowledge::of_lanes(agent_in(group.reader, warp, Agent::Product), warp.index(), kAllLanes,
                                              warp.machine.clock.now());
  ++warp.machine.stores;
}

// The newest `immediate` groups may stay in flight.
void wait_for_products(Warp& warp, const Op& op, Mask lanes) {
  const s64 groups = warp.accumulators.committed() - op.immediate;
  const Warpgroup::Commit* last = groups > 0 ? &group_of(warp).commits[groups - 1] : nullptr;
  const bool is_done = !last || std::popcount(last->warps) == kWarpsInAGroup;
  if (last && is_done) {
    warp.views.acquire(lanes, last->brought);
    warp.accumulators.complete(static_cast<u32>(groups));
  }
  finish_poll(warp, op, lanes, is_done ? lanes : 0, nullptr, "the other warps of its warpgroup");
}

// The operands after B's descriptor and the predicate: two signs for floats, and for 16-bit ones the transpositions.
void take_immediates(Instruction& in, GroupProduct& product) {
  const bool has_signs = is_float(product.a.type);
  const std::size_t flags = product.a.bits != 16 ? 0 : product.has_a_in_registers ? 1 : 2;
  in.expect_operands(4 + (has_signs ? 2 : 0) + flags);
  for (std::size_t i = 0; i < 2 && has_signs; ++i) product.negated |= (in.literal(4 + i) != 1 ? 1 : 0) << i;
  for (std::size_t i = 0; i < flags; ++i) product.transposed |= (in.literal(6 + i) != 0 ? 1 : 0) << (2 - flags + i);
}

void decode_group_product(Instruction& in) {
  const MatrixShape shape = take_shape(in);
  const Mode mode{.type = in.take_type({Type::F16, Type::F32, Type::S32}), .satfinite = in.take("satfinite")};
  GroupProduct product{.a = take_coding(in), .b = take_coding(in), .column_blocks = static_cast<u8>(shape.n / kLines)};
  // One block of the result has the types and the depth of a warp's product.
  const Product block = product_of(in, {kLines, kLines, shape.k}, product.a, product.b, mode.type);
  in.require(shape.m == 64 && shape.n % kLines == 0 && block.pieces == 2 && !block.counts_differences);
  product.has_a_in_registers = in.terms_in(1) > 1;
  take_immediates(in, product);
  const Slots results = in.results(0, std::size_t{2} * product.column_blocks * Accumulator::registers_of(mode.type));
  Slots sources = results;
  sources.insert(sources.end(), {in.source(2, Type::B64), in.source(3, Type::Pred)});
  for (const Slot slot : in.sources(1, Type::B64, product.has_a_in_registers ? kARegisters : 1))
    sources.push_back(slot);
  in.builder().program().reads_by_async_proxy = true;
  if (mode.type != Type::S32) in.remark(Remark::Kind::Approximate);
  in.collective(multiply_in_group, results, sources, in.constant(kAllLanes), mode).immediate =
      std::bit_cast<s64>(product);
}

void decode_wgmma(Instruction& in) {
  in.require(in.take("sync") && in.take("aligned"));
  if (in.take("mma_async")) return decode_group_product(in);
  const u8 form = in.require_one_of({"fence", "commit_group", "wait_group"});
  in.expect_operands(form == 2 ? 1 : 0);
  in.collective(form == 1 ? commit_products : matrix::require_whole_warp, {}, {}, in.constant(kAllLanes));
  if (form == 2) emit_wait(in, wait_for_products, static_cast<u32>(in.literal(0)));
}

constexpr Mnemonic kWgmmaMnemonics[] = {{"wgmma", decode_wgmma}};

}  // namespace
}  // namespace tensor

std::span<const Mnemonic> wgmma_mnemonics() { return tensor::kWgmmaMnemonics; }

}  // namespace tile_verify::ptx
