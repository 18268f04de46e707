#include "machine/cluster.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx {
namespace {

constexpr int kRoundsInATurn = 64;

}  // namespace

Cluster::Cluster(Machine& machine) : machine_(machine), members_(volume_of(machine.clusters.shape)) {
  for (std::uint32_t rank = 0; rank < size(); ++rank)
    members_[rank].block = std::make_unique<Block>(machine, *this, rank);
}

void Cluster::start(BlockId index) {
  for (std::uint32_t rank = 0; rank < size(); ++rank) {
    Member& member = members_[rank];
    member.block->start(machine_.clusters.block_of(index, rank));
    if (has_arrivals_ || has_met_) member.arrived = member.released = {};
    member.visits.clear();
  }
  if (has_arrivals_ || has_met_) gathered_ = completed_ = {};
  has_arrivals_ = has_met_ = false;
  running_ = static_cast<Mask>(low_bits(size()));
}

Block::Outcome Cluster::run() {
  for (int round = 1;; ++round) {
    const std::uint64_t stores = machine_.stores;
    bool is_busy = false;
    bool gives_way = false;
    for (Mask left = running_; left != 0;) {
      const int rank = machine_.choices.is_reversed ? static_cast<int>(std::bit_width(left)) - 1 : first_lane(left);
      left &= ~lane_bit(rank);
      const Block::Outcome outcome = members_[rank].block->run();
      if (outcome == Block::Outcome::Ended) running_ &= ~lane_bit(rank);
      is_busy = is_busy || outcome == Block::Outcome::Busy;
      gives_way = gives_way || outcome == Block::Outcome::GivingWay;
    }
    if (running_ == 0) break;
    if (gives_way) return Block::Outcome::GivingWay;
    if (is_busy) return Block::Outcome::Busy;
    if (size() == 1 || machine_.stores == stores || round == kRoundsInATurn) return Block::Outcome::Spinning;
  }
  check_exits();
  return Block::Outcome::Ended;
}

void Cluster::visit(const Block& host, Actor visitor, BlockId maker) {
  if (!has_met_) {
    machine_.findings.report(
        FaultKind::SharedRace, visitor, {},
        fmt::format("no cluster barrier has shown that the block of rank {} has started", host.rank));
  }
  members_[host.rank].visits[{maker, visitor.thread}] = {visitor, machine_.clock.now()};
}

void Cluster::check_exits() const {
  for (const Member& member : members_) {
    for (const auto& [who, visit] : member.visits) {
      const Mask lane = lane_bit(static_cast<int>(who.second % kWarpSize));
      if (member.block->known_at_exit().unknown(who.first, who.second / kWarpSize, lane, visit.time) == 0) continue;
      machine_.findings.report(
          FaultKind::SharedRace, visit.visitor, {},
          fmt::format("the block of rank {} owns this memory, and exits without waiting for the access",
                      member.block->rank));
    }
  }
}

void Cluster::arrive(Warp& warp, const Op& op, Mask lanes, const View& brought) {
  Member& member = members_[warp.block().rank];
  if (const Mask again = lanes & (member.arrived[warp.index()] | member.released[warp.index()])) {
    machine_.findings.end_launch(FaultKind::StuckBarrier, warp.actor(first_lane(again), op),
                                 "it arrives at the cluster's barrier again without having waited");
  }
  member.arrived[warp.index()] |= lanes;
  gathered_ |= brought;
  has_arrivals_ = true;
  ++machine_.stores;
}

// Nobody waits for a thread that has exited.
void Cluster::complete_if_due() {
  if (!has_arrivals_) return;
  for (const Member& member : members_) {
    for (std::uint32_t warp = 0; warp < kWarpSize; ++warp) {
      if ((member.block->live_lanes(warp) & ~member.arrived[warp]) != 0) return;
    }
  }
  for (Member& member : members_) member.released = std::exchange(member.arrived, {});
  completed_ = std::exchange(gathered_, {});
  has_arrivals_ = false;
  has_met_ = true;
  ++machine_.stores;
}

Mask Cluster::depart(Warp& warp, Mask lanes) {
  complete_if_due();
  Mask& released = members_[warp.block().rank].released[warp.index()];
  lanes &= released;
  released &= ~lanes;
  if (lanes != 0) warp.views.acquire(lanes, completed_);
  return lanes;
}

std::uint64_t Cluster::digest() const {
  std::uint64_t digest = running_;
  for (const int rank : LanesOf{running_}) digest = digest * 0x9E3779B97F4A7C15 + members_[rank].block->digest();
  return digest;
}

// An mbarrier whose bytes do not add up is the likeliest cause, and the other waits follow from it.
void Cluster::report_waits() const {
  std::vector<const Wait*> waits;
  for (const int rank : LanesOf{running_}) {
    for (const auto& [thread, wait] : members_[rank].block->async.waits) {
      const auto is_alike = [&, &mine = wait](const Wait* other) {
        return mine.barrier && other->barrier ? mine.barrier->name() == other->barrier->name()
                                              : mine.cause == other->cause;
      };
      const bool is_live = (members_[rank].block->live_lanes(thread / kWarpSize) >> thread % kWarpSize & 1) != 0;
      if (is_live && std::ranges::none_of(waits, is_alike)) waits.push_back(&wait);
    }
  }
  if (waits.empty()) return;
  std::ranges::stable_sort(waits, {}, [](const Wait* wait) {
    return !wait->barrier ? 2 : wait->barrier->pending() == 0 ? 0 : 1;
  });
  std::string text;
  for (const Wait* wait : waits) {
    text += text.empty() ? "it waits for good for "
                         : fmt::format("; warp {} ({}) waits for ", wait->waiter.thread / kWarpSize,
                                       machine_.program.source_of(wait->waiter.site));
    text += wait->barrier ? wait->barrier->name() + ": " + wait->barrier->describe_phase() : std::string(wait->cause);
  }
  machine_.findings.end_launch(FaultKind::StuckBarrier, waits.front()->waiter, text);
}

}  // namespace tile_verify::ptx
