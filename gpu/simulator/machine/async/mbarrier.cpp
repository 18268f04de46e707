#include "machine/async/mbarrier.hpp"

#include "machine/warp.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx {

Mbarrier::Mbarrier(Machine& machine, const Spot& spot, Actor initializer, std::uint32_t count)
    : machine_(&machine),
      spot_(spot),
      initializer_(initializer),
      initialized_(machine.clock.now()),
      herald_(machine.clock.new_copier(initializer.block, Agent::BulkCopy)),
      count_(count),
      pending_(count) {
  if (count == 0 || count > kLargestCount) misuse(initializer, fmt::format("cannot count {} arrivals", count));
}

std::string Mbarrier::name() const {
  return fmt::format("the mbarrier at byte {} of {}", spot_.offset, spot_.variable);
}

void Mbarrier::misuse(Actor actor, const std::string& what) const {
  machine_->findings.end_launch(FaultKind::StuckBarrier, actor, fmt::format("{} {}", name(), what));
}

void Mbarrier::require_initialized(const Warp& warp, Actor user) const {
  const Viewpoint from = warp.views.viewpoint(static_cast<int>(user.thread % kWarpSize));
  const Mask lane = lane_bit(static_cast<int>(initializer_.thread % kWarpSize));
  if (from.unordered(initializer_.block, initializer_.thread / kWarpSize, lane, initialized_) == 0) return;
  machine_->findings.report_race(FaultKind::SharedRace, user, spot_,
                                 {initializer_, "initialized the mbarrier, with no barrier between"});
}

void Mbarrier::arrive(Actor arriver, std::uint64_t count, bool drops) {
  if (count == 0 || count > pending_) misuse(arriver, fmt::format("is given {} more, but {}", count, describe_phase()));
  pending_ -= static_cast<std::uint32_t>(count);
  if (drops) count_ -= static_cast<std::uint32_t>(count);
  last_arriver_ = arriver;
  complete_if_due();
}

void Mbarrier::expect_bytes(Actor expecter, std::uint32_t bytes) {
  expected_bytes_ += bytes;
  last_expecter_ = expecter;
  if (expected_bytes_ - delivered_bytes_ > kLargestCount) misuse(expecter, fmt::format("cannot count {} bytes", bytes));
  complete_if_due();
}

void Mbarrier::deliver_bytes(Actor deliverer, std::uint64_t bytes) {
  delivered_bytes_ += static_cast<std::int64_t>(bytes);
  last_deliverer_ = deliverer;
  complete_if_due();
}

void Mbarrier::complete_if_due() {
  ++machine_->stores;
  if (pending_ != 0 || expected_bytes_ != delivered_bytes_) return;
  completed_at_ = {machine_->clock.now(), completed_at_[0]};
  gathered_.knows |= Knowledge::of_block(herald_, machine_->clock.tick());
  completed_ = {gathered_, std::move(completed_[0]), std::move(completed_[1])};
  ++phase_;
  pending_ = count_;
  expected_bytes_ = delivered_bytes_ = 0;
  last_expecter_ = last_deliverer_ = std::nullopt;
}

BlockId Mbarrier::copier_for(BlockId issuer) {
  const auto found = std::ranges::find(copiers_, issuer, &std::pair<BlockId, BlockId>::first);
  if (found != copiers_.end()) return found->second;
  return copiers_.emplace_back(issuer, machine_->clock.new_copier(issuer, Agent::BulkCopy)).second;
}

const View& Mbarrier::last_phase_of_its_parity(const Viewpoint& from) const {
  const bool knows_the_one_before = phase_ < 2 || from.unordered(herald_, 0, kAllLanes, completed_at_[1]) == 0;
  return completed_[knows_the_one_before ? 0 : 2];
}

std::string Mbarrier::describe_phase() const {
  const auto at = [&](const std::optional<Actor>& actor) {
    return actor ? fmt::format(" ({})", machine_->program.describe(actor->site)) : "";
  };
  std::string text = fmt::format("its phase {} has had {} of {} arrivals{}", phase_, count_ - pending_, count_,
                                 at(last_arriver_ ? last_arriver_ : initializer_));
  if (expected_bytes_ == delivered_bytes_) return text;
  return text + fmt::format(", and expects {} bytes{} where copies bring {}{}", expected_bytes_, at(last_expecter_),
                            delivered_bytes_, at(last_deliverer_));
}

}  // namespace tile_verify::ptx
