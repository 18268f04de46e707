#include "machine/block.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx {
namespace {

BarrierKind kind_of(const Op& barrier) { return static_cast<BarrierKind>(barrier.mode.variant); }

}  // namespace

void Block::run() {
  machine_.clock.start_block();
  machine_.step_deadline = machine_.warp_instructions + machine_.launch.step_limit;
  all_ = live_ = runnable_ = static_cast<Mask>(low_bits((machine_.threads.size() + kWarpSize - 1) / kWarpSize));
  while (runnable_ != 0) {
    for (const int index : LanesOf{runnable_}) take_turn(index);
  }
  if (live_ != 0) stuck(*warps_[first_lane(live_)], "the other threads that it waits for never arrive");
  for (Barrier& barrier : barriers_) {
    if (barrier.arrivals != 0) barrier = {};
  }
  machine_.findings.end_block();
}

void Block::start(int index) {
  if (spare_.empty()) spare_.push_back(std::make_unique<Warp>(machine_));
  warps_[index] = std::move(spare_.back());
  spare_.pop_back();
  warps_[index]->start(index);
}

void Block::take_turn(int index) {
  if (!warps_[index]) start(index);
  Warp& warp = *warps_[index];
  warp.run();
  if (warp.can_run()) return;
  runnable_ &= ~lane_bit(index);
  if (warp.live() != 0) return arrive(warp);
  live_ &= ~lane_bit(index);
  spare_.push_back(std::move(warps_[index]));
  for (Barrier& barrier : barriers_) {
    if (is_complete(barrier)) complete(barrier);
  }
}

// Every lane of the warp waits. That is an arrival only if they all wait at one barrier of the block.
std::uint32_t Block::barrier_number(Warp& warp) {
  const Path first = warp.waiting().front();
  const auto number_at = [&](Path path) {
    return static_cast<std::uint32_t>(warp[op_of(path).source(0)][first_lane(path.lanes)]);
  };
  for (const Path path : warp.waiting()) {
    const Op& op = op_of(path);
    if (op.kind == OpKind::Barrier && op_of(first).kind == OpKind::Barrier && number_at(path) == number_at(first) &&
        (path.next == first.next || (kind_of(op) == BarrierKind::Unaligned && kind_of(op_of(first)) == kind_of(op)))) {
      for (const Slot source : op.sources()) warp.use(source, path.lanes, Use::Branch, op);
      continue;
    }
    const Path other = path.next == first.next ? warp.waiting().back() : path;
    const Op& elsewhere = op_of(other);
    if (op.kind == OpKind::Collective &&
        machine_.program.sites[op.site].opcode == machine_.program.sites[elsewhere.site].opcode) {
      throw Unsupported(fmt::format("a warp that meets at two instructions is not implemented ({} and {})",
                                    machine_.program.describe(op.site), machine_.program.describe(elsewhere.site)));
    }
    stuck(warp, fmt::format("lane {} of the same warp waits elsewhere ({})", first_lane(other.lanes),
                            machine_.program.describe(elsewhere.site)));
  }
  if (number_at(first) >= barriers_.size()) stuck(warp, fmt::format("there is no barrier {}", number_at(first)));
  return number_at(first);
}

void Block::arrive(Warp& warp) {
  Barrier& barrier = barriers_[barrier_number(warp)];
  const Path path = warp.waiting().front();
  const Op& op = op_of(path);
  const auto threads = static_cast<std::uint32_t>(warp[op.source(1)][first_lane(path.lanes)]);
  if (threads % kWarpSize != 0) stuck(warp, fmt::format("a barrier's count of {} threads is not whole warps", threads));
  const Mask self = lane_bit(static_cast<int>(warp.index()));
  barrier.expected = threads / kWarpSize;
  barrier.arrived |= self;
  ++barrier.arrivals;
  if (op.result_count != 0) {
    barrier.votes += std::popcount(path.lanes);
    barrier.votes_for += std::popcount(lanes_where(warp[op.source(2)], path.lanes));
  }
  if (threads != 0) machine_.clock.publish(warp.index(), barrier.knowledge);
  if (kind_of(op) == BarrierKind::Arrive) {
    warp.release();
    runnable_ |= self;
  } else {
    barrier.waiting |= self;
  }
  if (is_complete(barrier)) complete(barrier);
}

// Threads that have exited are not waited for.
bool Block::is_complete(const Barrier& barrier) const {
  if (barrier.arrivals == 0) return false;
  if (barrier.arrivals == barrier.expected) return true;
  const std::uint32_t exited = std::popcount(all_ & ~live_ & ~barrier.arrived);
  return barrier.waiting == live_ && barrier.arrivals + exited >= barrier.expected;
}

void Block::complete(Barrier& barrier) {
  if (barrier.waiting == live_) machine_.clock.synchronize_block();
  for (const int index : LanesOf{barrier.waiting}) {
    Warp& warp = *warps_[index];
    if (barrier.waiting != live_) machine_.clock.learn(index, barrier.knowledge);
    const Op& op = op_of(warp.waiting().front());
    if (op.result_count != 0) {
      const bool verdict =
          kind_of(op) == BarrierKind::All ? barrier.votes_for == barrier.votes : barrier.votes_for != 0;
      const std::uint32_t result =
          kind_of(op) == BarrierKind::Count ? barrier.votes_for : static_cast<std::uint32_t>(verdict);
      for (const int lane : LanesOf{warp.live()}) warp.put(op.result(0), lane, result);
    }
    warp.release();
  }
  runnable_ |= barrier.waiting;
  barrier = {};
}

void Block::stuck(const Warp& warp, const std::string& cause) {
  const Path path = warp.waiting().front();
  machine_.findings.end_launch(FaultKind::StuckBarrier, warp.actor(first_lane(path.lanes), op_of(path)), cause);
}

}  // namespace tile_verify::ptx
