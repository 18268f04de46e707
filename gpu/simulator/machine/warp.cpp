#include "machine/warp.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify::ptx {
namespace {

// Lanes that spin until others act must let them run.
constexpr std::uint64_t kTurn = 1 << 15;
constexpr std::uint32_t kNoMeeting = ~std::uint32_t{0};

const Lanes& members_of(const Warp& warp, const Op& op) { return warp[op.sources().back()]; }

}  // namespace

Warp::Warp(Machine& running)
    : machine(running),
      local(running.program, running.findings),
      registers_(std::make_unique_for_overwrite<Lanes[]>(running.program.registers)),
      files_{registers_.get(), running.program.constants.data()} {}

void Warp::start(std::uint32_t index) {
  index_ = index;
  live_ = static_cast<Mask>(low_bits(machine.threads.size() - std::size_t{index} * kWarpSize));
  ready_.assign(1, {0, live_});
  for (const Slot slot : machine.program.read_before_written) writable(slot).fill(0);
  if (std::exchange(is_tainted_, false)) std::ranges::fill(tainted_lanes_, 0);
  local.clear();
  copies.clear();
}

void Warp::run() {
  turn_deadline_ = machine.warp_instructions + kTurn;
  while (!ready_.empty()) {
    const Path path = ready_.back();
    ready_.pop_back();
    follow(path);
  }
  for (const Path path : resting_) schedule(path);
  resting_.clear();
}

void Warp::schedule(Path path) {
  if (path.lanes == 0) return;
  auto place = ready_.end();
  while (place != ready_.begin() && place[-1].next < path.next) --place;
  if (place != ready_.begin() && place[-1].next == path.next) {
    place[-1].lanes |= path.lanes;
  } else {
    ready_.insert(place, path);
  }
}

void Warp::follow(Path path) {
  const Op* const ops = machine.program.ops.data();
  const std::uint32_t meeting = ready_.empty() ? kNoMeeting : ready_.back().next;
  const int width = std::popcount(path.lanes);
  const bool counts_sites = !machine.site_counts.empty();
  const std::uint64_t first = machine.warp_instructions;
  for (;;) {
    const Op& op = ops[path.next];
    machine.warp_instructions += op.starts_instruction ? 1 : 0;
    if (counts_sites && op.starts_instruction) machine.site_counts[op.site] += width;
    if (op.kind == OpKind::Compute) {
      if (is_tainted_) {
        const Mask touched =
            (tainted_lanes(op.slots[1]) | tainted_lanes(op.slots[2]) | tainted_lanes(op.slots[3])) & path.lanes;
        if (touched != 0) propagate_taint(op, touched);
        clear_taint(op.slots[0], path.lanes & ~touched);
      }
      op.rule.compute(writable(op.slots[0]), (*this)[op.slots[1]], (*this)[op.slots[2]], (*this)[op.slots[3]],
                      path.lanes, op.mode);
      ++path.next;
    } else if (!step(op, path)) {
      break;
    }
    if (path.next >= meeting) {
      schedule(path);
      break;
    }
  }
  machine.thread_instructions += (machine.warp_instructions - first) * width;
}

// Returns whether the same lanes go on together.
inline bool Warp::step(const Op& op, Path& path) {
  switch (op.kind) {
    case OpKind::Execute:
      op.execute(*this, op, path.lanes);
      ++path.next;
      return true;
    case OpKind::Jump:
    case OpKind::Branch: return branch(op, path);
    case OpKind::Barrier: waiting_.push_back({path.next, path.lanes | take_waiting(path.next)}); return false;
    case OpKind::Exit: exit(path.lanes); return false;
    default: meet({path.next, path.lanes | take_waiting(path.next)}); return false;
  }
}

inline Mask Warp::lanes_that_branch(const Op& op, Mask lanes) {
  if (op.kind == OpKind::Jump) return lanes;
  use(op.source(0), lanes, Use::Branch, op);
  const Mask set = lanes_where((*this)[op.source(0)], lanes);
  return op.mode.variant != 0 ? set : lanes & ~set;
}

inline bool Warp::branch(const Op& op, Path& path) {
  const Path taken{static_cast<std::uint32_t>(op.immediate), lanes_that_branch(op, path.lanes)};
  const Path fallen{path.next + 1, path.lanes & ~taken.lanes};
  if (taken.lanes != 0 && taken.next <= path.next && turn_is_over(op, taken.lanes)) {
    resting_.push_back(taken);
  } else if (taken.lanes == 0 || fallen.lanes == 0) {
    path = taken.lanes == 0 ? fallen : taken;
    return true;
  } else {
    schedule(taken);
  }
  schedule(fallen);
  return false;
}

bool Warp::turn_is_over(const Op& op, Mask lanes) {
  if (machine.warp_instructions > machine.step_deadline) {
    machine.findings.end_launch(
        FaultKind::StepLimit, actor(first_lane(lanes), op),
        fmt::format("still looping after the block's warps ran {} instructions", machine.launch.step_limit));
  }
  if (machine.warp_instructions < turn_deadline_) return false;
  turn_deadline_ = machine.warp_instructions + kTurn;
  return true;
}

Mask Warp::take_waiting(std::uint32_t op) {
  const auto found = std::ranges::find(waiting_, op, &Path::next);
  if (found == waiting_.end()) return 0;
  const Mask lanes = found->lanes;
  waiting_.erase(found);
  return lanes;
}

void Warp::exit(Mask lanes) {
  live_ &= ~lanes;
  if (waiting_.empty()) return;
  // Nobody waits for a lane that has exited.
  for (const Path waited : std::vector(waiting_)) {
    if (machine.program.ops[waited.next].kind == OpKind::Barrier) continue;
    if (const Mask still = take_waiting(waited.next)) meet({waited.next, still});
  }
}

void Warp::release() {
  for (const Path path : waiting_) schedule({path.next + 1, path.lanes});
  waiting_.clear();
}

void Warp::meet(Path path) {
  const Op& op = machine.program.ops[path.next];
  use(op.sources().back(), path.lanes, Use::Branch, op);
  Mask present = path.lanes;
  for (const Path other : waiting_) {
    if (op.kind == OpKind::WarpBarrier && machine.program.ops[other.next].kind == op.kind) present |= other.lanes;
  }
  const Lanes& members = members_of(*this, op);
  Mask complete = 0;
  for (const int lane : LanesOf{path.lanes}) {
    if ((members[lane] & lane_bit(lane)) == 0) {
      machine.findings.end_launch(
          FaultKind::StuckBarrier, actor(lane, op),
          fmt::format("the mask {:#010x} leaves out this thread's own lane", static_cast<Mask>(members[lane])));
    }
    if ((members[lane] & live_ & ~present) == 0) complete |= lane_bit(lane);
  }
  if (complete != 0 && op.kind == OpKind::WarpBarrier) pass_warp_barrier(op, complete);
  if (complete != 0 && op.kind == OpKind::Collective) op.execute(*this, op, complete);
  if (complete != path.lanes) waiting_.push_back({path.next, path.lanes & ~complete});
  schedule({path.next + 1, complete});
}

void Warp::pass_warp_barrier(const Op& op, Mask lanes) {
  while (lanes != 0) {
    const Mask group = static_cast<Mask>(members_of(*this, op)[first_lane(lanes)]) & live_;
    lanes &= ~group;
    if (group == live_) {
      machine.clock.synchronize_warp(index_);
    } else {
      machine.clock.synchronize_lanes(index_, group);
    }
    for (Path& other : waiting_) {
      schedule({other.next + 1, other.lanes & group});
      other.lanes &= ~group;
    }
    std::erase_if(waiting_, [](Path other) { return other.lanes == 0; });
  }
}

}  // namespace tile_verify::ptx
