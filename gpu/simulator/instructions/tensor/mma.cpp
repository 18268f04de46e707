// mma in all its forms but Volta's, and movmatrix.
#include "instructions/tensor/product.hpp"
#include "machine/warp.hpp"

namespace tile_verify::ptx {
namespace tensor {
namespace {

enum Kind : u8 { kInBytes, kScaledInBytes, kScaledNibbles, kScaledNibblesByTwoTypes };

void append(Slots& slots, const Slots& more) { slots.insert(slots.end(), more.begin(), more.end()); }

void take_scales(Instruction& in, Product& product, u8 kind) {
  in.require(in.take("block_scale"));
  const auto count = in.take_one_of({"scale_vec::1X", "scale_vec::2X", "scale_vec::4X"});
  product.scales = count ? 1 << *count : kind == kScaledInBytes ? 1 : 2;
  product.has_e4m3_scales = in.require_one_of({"ue8m0", "ue4m3"}) == 1;
  if (kind == kScaledInBytes) return in.require(product.scales == 1 && !product.has_e4m3_scales);
  in.require(product.sparsity == Sparsity::Dense && product.pieces == 2 && product.a == Type::E2M1);
}

void decode_mma(Instruction& in) {
  using enum Type;
  in.require(in.take("sync") && in.take("aligned") && in.take("row") && in.take("col"));
  const auto sparse = in.take_one_of({"sp", "sp::ordered_metadata"});
  const auto kind = in.take_one_of({"kind::f8f6f4", "kind::mxf8f6f4", "kind::mxf4", "kind::mxf4nvf4"});
  const MatrixShape shape = take_shape(in);
  Mode mode{.type = in.take_type(), .satfinite = in.take("satfinite")};
  Coding a = take_coding(in);
  Coding b = take_coding(in);
  mode.source_type = in.take_type();
  if (kind && *kind <= kScaledInBytes) a.bits = b.bits = 8;
  in.require(shape.n == 8 && shape.m <= 16 && (kind || (a.type != E2M1 && b.type != E2M1)));
  if (mode.type == F64) in.take("rn");
  Product product = product_of(in, shape, a, b, mode.type);
  if (sparse) {
    in.require(shape.m == 16 && (product.pieces == 2 || product.pieces == 4) && a.bits >= 4 && a.bits <= 32);
    product.sparsity = *sparse == 0 ? Sparsity::Unordered : Sparsity::Ordered;
  }
  if (kind && *kind != kInBytes) take_scales(in, product, *kind);
  const std::size_t first_scale = sparse ? 6 : 4;
  in.expect_operands(first_scale + (product.scales != 0 ? 4 : 0));
  Slots sources = in.sources(1, a.type, product.a_registers());
  append(sources, in.sources(2, b.type, product.b_registers()));
  append(sources, in.sources(3, mode.source_type, product.accumulator_registers(mode.source_type)));
  if (sparse) append(sources, {in.source(4, B32), in.constant(in.literal(5))});
  for (std::size_t operand = first_scale; operand < in.operand_count(); operand += 2) {
    sources.push_back(in.source(operand, B32));
    append(sources, in.sources(operand + 1, U16, 2));
  }
  emit_product(in, product, sources, mode);
}

void transpose(Warp& warp, const Op& op, Mask lanes) {
  matrix::require_whole_warp(warp, op, lanes);
  Lanes words{};
  std::array<Taint, kWarpSize> taints{};
  for (int lane = 0; lane < kWarpSize; ++lane) {
    for (int half = 0; half < 2; ++half) {
      const int from = 4 * (2 * (lane % 4) + half) + lane / 8;
      const auto moved = [&](u64 bits) { return (bits >> 16 * (lane / 4 % 2) & 0xFFFF) << 16 * half; };
      words[lane] |= moved(warp[op.source(0)][from]);
      const Taint taint = warp.taint(op.source(0), from);
      if (moved(taint.bits) == 0) continue;
      taints[lane] = {taints[lane].bits | moved(taint.bits),
                      warp.machine.findings.merge(taints[lane].origin, taint.origin)};
    }
  }
  for (int lane = 0; lane < kWarpSize; ++lane) warp.put(op.result(0), lane, words[lane], taints[lane]);
}

void decode_transpose(Instruction& in) {
  in.require(in.take("sync") && in.take("aligned") && in.take("m8n8") && in.take("trans") && in.take("b16"));
  in.collective(transpose, {in.result()}, in.sources_from(1, Type::B32, 1), in.constant(kAllLanes));
}

constexpr Mnemonic kMmaMnemonics[] = {{"mma", decode_mma}, {"movmatrix", decode_transpose}};

}  // namespace
}  // namespace tensor

std::span<const Mnemonic> mma_mnemonics() { return tensor::kMmaMnemonics; }

}  // namespace tile_verify::ptx
