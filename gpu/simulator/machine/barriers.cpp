// A block's sixteen barriers.
#include "machine/block.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx {
namespace {

BarrierKind kind_of(const Op& barrier) { return static_cast<BarrierKind>(barrier.mode.variant); }

std::string threads_text(std::uint32_t warps) {
  return warps == 0 ? "the whole block" : fmt::format("{} threads", warps * kWarpSize);
}

}  // namespace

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
    stuck(warp, fmt::format("lane {} of the same warp waits elsewhere ({})", first_lane(other.lanes),
                            machine_.program.describe(op_of(other).site)));
  }
  if (number_at(first) >= kBarriers) stuck(warp, fmt::format("there is no barrier {}", number_at(first)));
  return number_at(first);
}

// A GPU goes on after each of these mistakes, and so does the simulator.
void Block::check_arrival(const Warp& warp, std::uint32_t number, std::uint32_t expected) {
  const Program& program = machine_.program;
  const Barrier& barrier = barriers_[number];
  const Actor actor = warp.next_actor();
  const auto report = [&](Actor other, const std::string& what) {
    machine_.findings.report(
        FaultKind::StuckBarrier, actor, {},
        fmt::format("warp {} {} ({})", other.thread / kWarpSize, what, program.describe(other.site)));
  };
  const auto in_warps = [&](std::uint32_t count) { return count == 0 ? std::popcount(all_) : static_cast<int>(count); };
  if (barrier.arrivals != 0 && in_warps(barrier.expected) != in_warps(expected)) {
    report(barrier.first, fmt::format("gives barrier {} a count of {}, and this warp one of {}", number,
                                      threads_text(barrier.expected), threads_text(expected)));
  } else if (barrier.waiting != 0 && number == 0 && expected == 0 && barrier.expected == 0) {
    const Op& mine = op_of(warp.waiting().front());
    const Op& theirs = op_of(warps_[first_lane(barrier.waiting)]->waiting().front());
    if (program.sites[mine.site].ptx_line != program.sites[theirs.site].ptx_line &&
        kind_of(mine) != BarrierKind::Unaligned && kind_of(theirs) != BarrierKind::Unaligned) {
      report(barrier.first, "waits at a different __syncthreads");
    }
  }
  // Unless it comes after all of the last phase's arrivals, it could have taken the place of one.
  const Phase& last = phases_[number];
  const auto self = lane_bit(static_cast<int>(warp.index()));
  if ((counted_barriers_ & lane_bit(static_cast<int>(number))) == 0 || (last.waited & self) != 0) return;
  const Viewpoint from = warp.views.viewpoint(first_lane(warp.live()));
  for (const int other : LanesOf{last.arrived & ~self}) {
    if (from.unordered(order.id, other, kAllLanes, last.times[other]) != kAllLanes) continue;
    return report(last.first, fmt::format("and others already fill barrier {}'s count of {}, and nothing makes this "
                                          "warp come after them",
                                          number, threads_text(std::popcount(last.arrived))));
  }
}

void Block::arrive(Warp& warp) {
  const std::uint32_t number = barrier_number(warp);
  Barrier& barrier = barriers_[number];
  const Path path = warp.waiting().front();
  const Op& op = op_of(path);
  const auto threads = static_cast<std::uint32_t>(warp[op.source(1)][first_lane(path.lanes)]);
  if (threads % kWarpSize != 0) stuck(warp, fmt::format("a barrier's count of {} threads is not whole warps", threads));
  check_arrival(warp, number, threads / kWarpSize);
  if (barrier.arrivals++ == 0) {
    barrier.expected = threads / kWarpSize;
    barrier.first = warp.next_actor();
    open_barriers_ |= lane_bit(static_cast<int>(number));
  }
  const Mask self = lane_bit(static_cast<int>(warp.index()));
  barrier.arrived |= self;
  barrier.times[warp.index()] = machine_.clock.now();
  if (op.result_count != 0) {
    barrier.votes += std::popcount(path.lanes);
    barrier.votes_for += std::popcount(lanes_where(warp[op.source(2)], path.lanes));
  }
  if (kind_of(op) == BarrierKind::Arrive) {
    barrier.brought |= warp.views.arrive(kAllLanes);
    warp.release();
    runnable_ |= self;
  } else {
    barrier.waiting |= self;
  }
  complete_if_due(number);
}

void Block::synchronize_all() {
  View common = departed_;
  for (const int index : LanesOf{live_}) warps_[index]->views.add_to(common);
  for (const int index : LanesOf{live_}) warps_[index]->views.reset_to(common);
  order.floor = machine_.clock.tick();
  counted_barriers_ = 0;
  // The other blocks of a cluster have not passed it.
  if (machine_.clusters.are_single())
    shared.pass_barrier({.block = order.id, .block_floor = order.floor, .knows = &common.knows});
}

// A barrier without a count does not wait for threads that have exited.
void Block::complete_if_due(std::uint32_t number) {
  Barrier& barrier = barriers_[number];
  if (barrier.expected == 0 ? (live_ & ~barrier.arrived) != 0 : barrier.arrivals < barrier.expected) return;
  const Mask bit = lane_bit(static_cast<int>(number));
  if (barrier.waiting == live_ && (barrier.expected == 0 || live_ == all_)) {
    synchronize_all();
  } else {
    for (const int index : LanesOf{barrier.waiting}) barrier.brought |= warps_[index]->views.arrive(kAllLanes);
    for (const int index : LanesOf{barrier.waiting}) warps_[index]->views.depart(kAllLanes, barrier.brought);
    phases_[number] = {barrier.arrived, barrier.waiting, barrier.first, barrier.times};
    counted_barriers_ |= bit;
  }
  for (const int index : LanesOf{barrier.waiting}) {
    Warp& warp = *warps_[index];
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
  open_barriers_ &= ~bit;
  barrier = {};
}

void Block::report_deadlock() {
  for (const int number : LanesOf{open_barriers_}) {
    const Barrier& barrier = barriers_[number];
    const auto exited = static_cast<std::uint32_t>(std::popcount(all_ & ~live_ & ~barrier.arrived));
    if (barrier.waiting != 0 && barrier.expected != 0 && barrier.arrivals + exited >= barrier.expected) {
      throw Unsupported(
          fmt::format("a barrier's count includes a warp that has exited, and GPUs and NVIDIA's manual "
                      "differ on what then happens ({})",
                      machine_.program.describe(barrier.first.site)));
    }
  }
  stuck(*warps_[first_lane(live_)], "the other threads that it waits for never arrive");
}

void Block::stuck(const Warp& warp, const std::string& cause) {
  machine_.findings.end_launch(FaultKind::StuckBarrier, warp.next_actor(), cause);
}

}  // namespace tile_verify::ptx
