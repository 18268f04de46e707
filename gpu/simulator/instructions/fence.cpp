// Fences, and the modifiers that make an access strong.
#include "instructions/families.hpp"
#include "machine/warp.hpp"

namespace tile_verify::ptx {
namespace fences {

// The one order of all fence.sc is not used: two of them order nothing that acq_rel fences would not.
void fence(Warp& warp, const Op& op, Mask lanes) { warp.views.fence(lanes, op.order); }

void decode_fence(Instruction& in) {
  in.take("sc");
  Order order = take_order(in, {in.take("gl") ? Scope::Gpu : Scope::None});
  in.require(order.scope != Scope::None);
  if (!order.acquires && !order.releases) order.acquires = order.releases = true;
  in.expect_operands(0);
  in.execute(fence, {}, {}).order = order;
}

constexpr Mnemonic kMnemonics[] = {{"fence", decode_fence}, {"membar", decode_fence}};

}  // namespace fences

std::span<const Mnemonic> fence_mnemonics() { return fences::kMnemonics; }

Order take_order(Instruction& in, Order otherwise) {
  in.ignore({"weak", "relaxed", "mmio"});
  Order order = otherwise;
  if (in.take("volatile")) order.scope = Scope::Gpu;
  // One GPU is the whole system here.
  if (const auto scope = in.take_one_of({"cta", "cluster", "gpu", "sys"})) {
    order.scope = std::array{Scope::Block, Scope::Cluster, Scope::Gpu, Scope::Gpu}[*scope];
  }
  const bool does_both = in.take("acq_rel");
  order.acquires = does_both || in.take("acquire");
  order.releases = does_both || in.take("release");
  return order;
}

}  // namespace tile_verify::ptx
