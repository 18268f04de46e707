// The instructions at which the lanes of a warp meet.
#include "machine/warp.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx {
namespace {

const Lanes& members_of(const Warp& warp, const Op& op) { return warp[op.sources().back()]; }

}  // namespace

void Warp::meet(Path path) {
  const Op& op = machine.program.ops[path.next];
  use(op.sources().back(), path.lanes, Use::Branch, op);
  Mask present = path.lanes;
  for (const Path other : waiting_) {
    if (op.kind == OpKind::WarpBarrier && machine.program.ops[other.next].kind == op.kind) present |= other.lanes;
  }
  const Lanes& members = members_of(*this, op);
  Mask complete = is_whole_warp(members, path.lanes) ? kAllLanes : 0;
  for (const int lane : LanesOf{path.lanes & ~complete}) {
    if ((members[lane] & lane_bit(lane)) == 0) {
      machine.findings.end_launch(
          FaultKind::StuckBarrier, actor(lane, op),
          fmt::format("the mask {:#010x} leaves out this thread's own lane", static_cast<Mask>(members[lane])));
    }
    if ((members[lane] & live_ & ~present) == 0) complete |= lane_bit(lane);
  }
  if (complete != 0 && op.kind == OpKind::WarpBarrier) pass_warp_barrier(op, complete);
  if (complete != 0 && op.kind == OpKind::Collective) execute(op, complete);
  if (complete != path.lanes) waiting_.push_back({path.next, path.lanes & ~complete});
  schedule({path.next + 1, complete});
}

void Warp::pass_warp_barrier(const Op& op, Mask lanes) {
  while (lanes != 0) {
    const Mask group = static_cast<Mask>(members_of(*this, op)[first_lane(lanes)]) & launched_;
    lanes &= ~group;
    if (group == launched_) {
      views.synchronize_warp();
    } else {
      views.depart(group, views.arrive(group));
    }
    for (Path& other : waiting_) {
      schedule({other.next + 1, other.lanes & group});
      other.lanes &= ~group;
    }
    std::erase_if(waiting_, [](Path other) { return other.lanes == 0; });
  }
}

// Lanes may meet at different copies of one shuffle or vote, as in the two arms of a branch. Their operands are
// gathered in spare registers.
void Warp::execute_as_one(std::span<const Path> paths) {
  Op joint = machine.program.ops[paths[0].next];
  const int results = joint.result_count;
  const int slots = results + joint.source_count;
  for (int i = 0; i < slots; ++i) joint.slots[i] = Slot{machine.program.registers + i};
  const auto move = [&](Slot to, Slot from, Mask lanes) {
    for (const int lane : LanesOf{lanes}) put(to, lane, (*this)[from][lane], taint(from, lane));
  };
  Mask lanes = 0;
  for (const Path path : paths) {
    for (int i = results; i < slots; ++i) move(joint.slots[i], machine.program.ops[path.next].slots[i], path.lanes);
    lanes |= path.lanes;
  }
  execute(joint, lanes);
  for (const Path path : paths) {
    for (int i = 0; i < results; ++i) move(machine.program.ops[path.next].slots[i], joint.slots[i], path.lanes);
    schedule({path.next + 1, path.lanes});
  }
}

bool Warp::meet_across_branches() {
  const Program& program = machine.program;
  for (const Path first : waiting_) {
    const Op& op = program.ops[first.next];
    const std::string_view opcode = program.sites[op.site].opcode;
    if (op.kind != OpKind::Collective || opcode.find(".aligned") != std::string_view::npos) continue;
    const auto group = static_cast<Mask>(members_of(*this, op)[first_lane(first.lanes)]) & live_;
    std::vector<Path> parties;
    Mask present = 0;
    for (const Path path : waiting_) {
      const Op& other = program.ops[path.next];
      if (program.sites[other.site].opcode != opcode || (path.lanes & group) == 0) continue;
      if (other.result_count != op.result_count || op.result_count + op.source_count > int{kSpareRegisters}) {
        throw Unsupported(fmt::format("a warp that meets at two different instructions is not implemented ({} and {})",
                                      program.describe(op.site), program.describe(other.site)));
      }
      parties.push_back({path.next, path.lanes & group});
      present |= path.lanes & group;
    }
    if (present != group) continue;
    for (Path& path : waiting_) path.lanes &= ~group;
    std::erase_if(waiting_, [](Path path) { return path.lanes == 0; });
    execute_as_one(parties);
    return true;
  }
  return false;
}

}  // namespace tile_verify::ptx
