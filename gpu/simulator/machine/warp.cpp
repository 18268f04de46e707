#include "machine/warp.hpp"

#include "machine/block.hpp"
#include "trace/tracer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify::ptx {
namespace {

// In instructions. A loop may wait for another thread in a way that no poll shows.
constexpr std::uint64_t kTurn = 1 << 17;
constexpr std::uint64_t kPollingTurn = 1 << 13;
// A warp that always gave way would never be seen to spin.
constexpr int kMostTimesGivenWay = 16;
constexpr std::uint32_t kNoMeeting = ~std::uint32_t{0};

}  // namespace

Warp::Warp(Machine& running, Block& owner)
    : machine(running),
      shared(owner.shared),
      local(running.program),
      views(running.clock),
      block_(owner),
      registers_(std::make_unique_for_overwrite<Lanes[]>(running.program.registers + kSpareRegisters)),
      files_{registers_.get(), running.program.constants.data()} {}

void Warp::start(std::uint32_t index) {
  block_id_ = block_.order.id;
  index_ = index;
  launched_ = live_ = static_cast<Mask>(low_bits(machine.threads.size() - std::size_t{index} * kWarpSize));
  ready_.assign(1, {0, live_});
  if (std::exchange(is_tainted_, false)) std::ranges::fill(tainted_lanes_, 0);
  for (const Slot slot : machine.program.read_before_written) unset(slot);
  local.clear();
  accumulators.clear();
  views.start(block_.order, index);
  for (std::vector<Time>& groups : copy_groups) groups.clear();
  poll_ = previous_poll_ = 0;
  has_given_way_ = false;
  times_given_way_ = 0;
}

void Warp::run() {
  turn_start_ = machine.warp_instructions;
  is_spinning_ = true;
  has_stepped_ = false;
  do {
    Copies<follow_ready_paths>::best()(*this);
  } while (!has_stepped_ && waiting_.size() > 1 && meet_across_branches());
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

void Warp::follow_ready_paths(Warp& warp) {
  while (!warp.ready_.empty() && !warp.has_stepped_) {
    const Path path = warp.ready_.back();
    warp.ready_.pop_back();
    warp.follow(path);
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
    if (accumulators.are_in_flight()) [[unlikely]]
      accumulators.check(*this, op, path.lanes);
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

void Warp::execute(const Op& op, Mask lanes) {
  op.execute(*this, op, lanes);
  if (machine.tracer) machine.tracer->executed(*this, op, lanes);
}

bool Warp::gives_way_before(const Op& op) {
  if (op.order.scope == Scope::None || std::exchange(has_given_way_, false) || times_given_way_ == kMostTimesGivenWay)
    return false;
  ++times_given_way_;
  return has_given_way_ = block_.gives_way = true;
}

void Warp::end_turn(Path path) {
  schedule(path);
  has_stepped_ = true;
  is_spinning_ = false;
}

// Returns whether the same lanes go on together.
bool Warp::step(const Op& op, Path& path) {
  switch (op.kind) {
    case OpKind::Execute:
      if (!machine.choices.is_contended || !gives_way_before(op)) {
        execute(op, path.lanes);
        ++path.next;
        if (!machine.choices.is_in_step) return true;
      }
      end_turn(path);
      return false;
    case OpKind::Jump:
    case OpKind::Branch: return branch(op, path);
    case OpKind::Barrier: waiting_.push_back({path.next, path.lanes | take_waiting(path.next)}); return false;
    case OpKind::Exit: exit(path.lanes); return false;
    default: meet({path.next, path.lanes | take_waiting(path.next)}); return false;
  }
}

Mask Warp::lanes_that_branch(const Op& op, Mask lanes) {
  if (op.kind == OpKind::Jump) return lanes;
  Mask set = lanes_where((*this)[op.source(0)], lanes);
  if (const Mask suspect = tainted_lanes(op.source(0)) & lanes) {
    blame(op.source(0), suspect, Use::Branch, op);
    if (machine.tracer) machine.tracer->note_branch(*this, op, suspect, /*parts=*/set != 0 && set != lanes);
    const Choices& choices = machine.choices;
    const bool inverts = choices.inverts_doubts && choices.only_site.value_or(op.site) == op.site;
    for (const int lane : LanesOf{inverts ? suspect : 0}) {
      if (machine.findings.is_unwritten(taint(op.source(0), lane).origin)) set ^= lane_bit(lane);
    }
  }
  return op.mode.variant != 0 ? set : lanes & ~set;
}

bool Warp::branch(const Op& op, Path& path) {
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
  if (machine.warp_instructions > machine.step_deadline) block_.overrun(actor(first_lane(lanes), op));
  const std::uint64_t used = machine.warp_instructions - turn_start_;
  if (poll_ != 0) {
    const std::uint64_t poll = std::exchange(poll_, 0);
    if (std::exchange(previous_poll_, poll) != poll && used < kPollingTurn) return false;
  } else if (used < kTurn) {
    return false;
  } else {
    is_spinning_ = false;
  }
  turn_start_ = machine.warp_instructions;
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

Actor Warp::next_actor() const {
  const Path path = ready_.empty() ? waiting_.front() : ready_.back();
  return actor(first_lane(path.lanes), machine.program.ops[path.next]);
}

std::uint64_t Warp::digest() const {
  std::uint64_t digest = 0;
  const auto add = [&](std::uint64_t value) { digest = (digest ^ digest >> 29 ^ value) * 0x9E3779B97F4A7C15; };
  for (const Lanes& each : std::span(registers_.get(), machine.program.registers)) std::ranges::for_each(each, add);
  for (const auto* paths : {&ready_, &waiting_}) {
    add(paths->size());
    for (const Path path : *paths) add(std::uint64_t{path.next} << 32 | path.lanes);
  }
  return digest;
}

}  // namespace tile_verify::ptx
