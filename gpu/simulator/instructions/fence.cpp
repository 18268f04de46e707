// Fences, and the modifiers that make an access strong.
#include "instructions/families.hpp"
#include "machine/warp.hpp"

namespace tile_verify::ptx {
namespace fences {

// The one order of all fence.sc is not used: two of them order nothing that acq_rel fences would not.
void fence(Warp& warp, const Op& op, Mask lanes) { warp.views.fence(lanes, op.order); }

void fence_proxy(Warp& warp, const Op& /*op*/, Mask lanes) { warp.views.fence_proxy(lanes); }
void fence_nothing(Warp& /*warp*/, const Op& /*op*/, Mask /*lanes*/) {}

// Only shared memory's async proxy is watched.
void decode_proxy_fence(Instruction& in) {
  const std::uint8_t proxy = in.require_one_of({"async", "async::generic", "tensormap::generic", "alias"});
  const StateSpace space = in.take_space();
  in.ignore({"sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  const Order order = take_order(in);
  in.execute(proxy <= 1 && space != StateSpace::Global ? fence_proxy : fence_nothing, {}, {});
  if (order.scope != Scope::None) in.execute(fence, {}, {}).order = order;
}

void decode_fence(Instruction& in) {
  if (in.take("proxy")) return decode_proxy_fence(in);
  in.ignore({"sc", "mbarrier_init", "sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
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
