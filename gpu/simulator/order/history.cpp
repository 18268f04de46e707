#include "order/history.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>

namespace tile_verify::ptx {
namespace {

constexpr std::uint16_t kShortList = 8;

std::uint32_t bits_of_bytes(std::uint32_t bytes) { return (bytes * 0x00204081 & 0x01010101) * 0xFF; }

bool leave_equal_bits(const Stamp& a, const Stamp& b) {
  return ((a.value ^ b.value) & bits_of_bytes(a.bytes & b.bytes)) == 0;
}

bool covers(const Stamp& a, const Stamp& b) { return (b.bytes & ~a.bytes) == 0; }

Mask unordered(const Stamp& stamp, const Viewpoint& from) {
  return from.unordered(stamp.block, stamp.warp, stamp.lanes, stamp.time);
}

// Accesses of one manner conflict with the same others, whoever makes them.
std::uint64_t manner_of(const Stamp& stamp) {
  return stamp.bytes | static_cast<unsigned>(stamp.kind) << 4 | static_cast<unsigned>(stamp.scope) << 6 |
         (stamp.observes ? 1U << 8 : 0);
}

void note(std::optional<Stamp>& rival, Stamp stamp, Mask lanes) {
  stamp.lanes = lanes;
  if (lanes != 0 && !rival) rival = stamp;
}

}  // namespace

bool conflict(const Clock& clock, const Stamp& a, const Stamp& b) {
  if ((a.bytes & b.bytes) == 0 || (a.kind == AccessKind::Read && b.kind == AccessKind::Read)) return false;
  if (a.block == b.block && clock.agent_of(a.block) == Agent::Product) return false;  // Products run in order.
  const Scope scope = std::min(a.scope, b.scope);
  if (scope != Scope::None && clock.group_of(a.block, scope) == clock.group_of(b.block, scope)) return false;
  return a.kind != AccessKind::Write || b.kind != AccessKind::Write || !leave_equal_bits(a, b);
}

Mask History::racing_lanes(const Stamp& earlier, const Stamp& access, const Viewpoint& from) const {
  return conflict(clock_, earlier, access) ? unordered(earlier, from) : 0;
}

void History::check_writes(const Cell& cell, const Stamp& access, const Viewpoint& from, Rivals& rivals) const {
  for (std::uint32_t at = cell.writes; at != 0 && !rivals.write; at = nodes_[at].next) {
    note(rivals.write, nodes_[at].stamp, racing_lanes(nodes_[at].stamp, access, from));
  }
}

void History::check_reads(const Cell& cell, const Stamp& access, const Viewpoint& from, Rivals& rivals) const {
  for (std::uint32_t at = cell.reads; at != 0 && !rivals.read; at = nodes_[at].next) {
    note(rivals.read, nodes_[at].stamp, racing_lanes(nodes_[at].stamp, access, from));
  }
}

// A write that was observed comes before whatever its observer comes before, and so do the atomics that led to it.
void History::check_strong(const Cell& cell, const Stamp& access, const Viewpoint& from, Rivals& rivals) const {
  std::uint32_t observed = 0;  // Bytes.
  for (std::uint32_t at = cell.strong; at != 0 && !rivals.write; at = nodes_[at].next) {
    const Stamp& earlier = nodes_[at].stamp;
    const bool writes = earlier.kind != AccessKind::Read;
    Mask open = unordered(earlier, from);
    const Mask ordered = earlier.lanes & ~open;
    if (writes && (earlier.bytes & ~observed) == 0) open = 0;
    if (earlier.observes && ordered != 0) {
      // The lanes of one atomic go in order, so each observes those below it.
      if (writes) open &= ~(kAllLanes >> std::countl_zero(ordered));
      observed |= earlier.bytes;
    }
    if (earlier.kind == AccessKind::Write) observed &= ~earlier.bytes;
    if (conflict(clock_, earlier, access)) note(writes ? rivals.write : rivals.read, earlier, open);
  }
}

template <class Keep>
std::uint32_t History::filtered(std::uint32_t head, const Keep& keep) {
  for (std::uint32_t* link = &head; *link != 0;) {
    const std::uint32_t at = *link;
    if (keep(nodes_[at])) {
      link = &nodes_[at].next;
    } else {
      *link = std::exchange(nodes_[at].next, std::exchange(free_, at));
    }
  }
  return head;
}

// A later write of equal bits races with neither this write nor the one that it replaces, unless those two differ.
// So of a chain of writes, the last two values are kept.
void History::replace_writes(Cell& cell, const Stamp& write, const Viewpoint& from) {
  bool changes_value = false;
  std::optional<Stamp> witness;
  cell.writes = filtered(cell.writes, [&](Node& node) {
    Stamp& earlier = node.stamp;
    if (!covers(write, earlier)) return true;
    const Mask open = unordered(earlier, from);
    if (node.is_overwritten) return open != 0 || !changes_value;
    if (!leave_equal_bits(earlier, write)) {
      // A race was just reported, if any lane is open.
      node.is_overwritten = open == 0;
      changes_value |= open == 0 && covers(earlier, write);
      return open == 0;
    }
    earlier.lanes = open;
    if (open == 0 || !clock_.is_silent(earlier.block)) return open != 0;
    if (witness && covers(*witness, earlier)) return false;
    witness = earlier;
    return true;
  });
}

// A thread's access stands for its earlier ones of the same manner, and one silent block's for any other's.
void History::prune(std::uint32_t head) {
  std::unordered_map<std::uint64_t, Mask> seen;
  std::size_t length = 0;
  filtered(head, [&](Node& node) {
    Stamp& stamp = node.stamp;
    const bool is_witness = clock_.is_silent(stamp.block) && stamp.kind != AccessKind::Write;
    const std::uint64_t who = is_witness ? ~std::uint64_t{0} : std::uint64_t{stamp.block} << 5 | stamp.warp;
    Mask& covered = seen[who << 9 | manner_of(stamp)];
    stamp.lanes &= ~covered;
    covered |= is_witness ? kAllLanes : stamp.lanes;
    length += stamp.lanes != 0 ? 1 : 0;
    return stamp.lanes != 0;
  });
  nodes_[head].pushes_before_pruning = static_cast<std::uint16_t>(
      std::clamp<std::size_t>(length, kShortList, std::numeric_limits<std::uint16_t>::max()));
}

std::uint32_t History::pushed(std::uint32_t head, const Stamp& access) {
  Stamp& newest = nodes_[head].stamp;
  const bool is_same_instruction = newest.site == access.site && newest.time == access.time &&
                                   newest.block == access.block && newest.warp == access.warp &&
                                   manner_of(newest) == manner_of(access) && !nodes_[head].is_overwritten;
  if (head != 0 && is_same_instruction && (access.kind != AccessKind::Write || newest.value == access.value) &&
      (access.kind != AccessKind::Update || access.lanes > newest.lanes)) {
    newest.lanes |= access.lanes;
    return head;
  }
  const std::uint16_t pushes = head == 0 ? kShortList : nodes_[head].pushes_before_pruning;
  if (free_ == 0) {
    if (nodes_.size() >> 31 != 0) throw Unsupported("the launch makes too many accesses to check for races");
    free_ = static_cast<std::uint32_t>(nodes_.size());
    nodes_.emplace_back();
  }
  const std::uint32_t fresh = std::exchange(free_, nodes_[free_].next);
  nodes_[fresh] = {access, head, static_cast<std::uint16_t>(pushes - 1)};
  const bool is_weak_write = access.kind == AccessKind::Write && access.scope == Scope::None;
  if (pushes == 1 && !is_weak_write) prune(fresh);
  return fresh;
}

void History::record(Cell& cell, const Stamp& access) {
  if (access.scope != Scope::None) {
    cell.strong = pushed(cell.strong, access);
    cell.has_narrow_scope |= access.scope < reach_ ? 1 : 0;
  } else if (access.kind == AccessKind::Read) {
    cell.reads = pushed(cell.reads, access);
  } else {
    cell.writes = pushed(cell.writes, access);
  }
}

Rivals History::check_and_record(Cell& cell, const Stamp& access, const Viewpoint& from) {
  Rivals rivals;
  check_writes(cell, access, from, rivals);
  if (access.scope < reach_ || cell.has_narrow_scope != 0) check_strong(cell, access, from, rivals);
  if (access.kind != AccessKind::Read) check_reads(cell, access, from, rivals);
  // A cp.async's write comes after its thread's earlier ones, but whoever knows of the copy need not know of those.
  if (access.kind == AccessKind::Write && access.scope == Scope::None && clock_.agent_of(access.block) != Agent::Copy) {
    replace_writes(cell, access, from);
  }
  record(cell, access);
  return rivals;
}

void History::forget(Cell& cell, const Viewpoint& from) {
  const auto is_open = [&](Node& node) { return unordered(node.stamp, from) != 0; };
  cell = {filtered(cell.writes, is_open), filtered(cell.reads, is_open), filtered(cell.strong, is_open),
          cell.has_narrow_scope};
}

void History::clear() {
  nodes_.resize(1);
  free_ = 0;
}

}  // namespace tile_verify::ptx
