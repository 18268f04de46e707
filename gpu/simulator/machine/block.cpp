#include "machine/block.hpp"

#include "machine/cluster.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx {
namespace {

constexpr std::uint64_t kBlocksTurn = 1 << 22;  // In instructions.
constexpr int kMostSpins = 256;
// A runaway loop of faults would take minutes to reach the step limit.
constexpr std::uint64_t kMostFaultsATurn = 1 << 21;

}  // namespace

void Block::start(BlockId id) {
  order = {.id = id, .has_released = cluster.size() > 1};
  position = position_in(machine_.launch.shape.grid, id);
  shared.start(id);
  for (const int number : LanesOf{std::exchange(open_barriers_, 0)}) barriers_[number] = {};
  counted_barriers_ = 0;
  departed_ = {};
  copier_.reset();
  async = {};
  steps_ = 0;
  all_ = live_ = runnable_ = static_cast<Mask>(low_bits((machine_.threads.size() + kWarpSize - 1) / kWarpSize));
}

Block::Outcome Block::run() {
  const std::uint64_t first = machine_.warp_instructions;
  const std::uint64_t faults = machine_.findings.count();
  const std::optional<std::uint64_t> limit = machine_.launch.step_limit;
  machine_.step_deadline = std::min(limit ? first + *limit - std::min(steps_, *limit) : ~std::uint64_t{0},
                                    machine_.choices.step_budget.value_or(~std::uint64_t{0}));
  int spins = 0;
  const bool is_reversed = machine_.choices.is_reversed && !machine_.choices.is_contended;
  // Some mistakes show only where warps contend, and others only where one runs far ahead. So half of the blocks do
  // each.
  const bool has_rival_warps = order.id % 2 == 0;
  gives_way = false;
  while (runnable_ != 0 && !gives_way && spins < kMostSpins && machine_.warp_instructions - first < kBlocksTurn) {
    if (machine_.launch.interrupt && *machine_.launch.interrupt) throw simulator::Interrupted{};
    if (limit && machine_.findings.count() - faults > kMostFaultsATurn) overrun(a_runnable_thread());
    const std::uint64_t stores = machine_.stores;
    Mask spinning = 0;
    for (Mask round = runnable_; round != 0 && (!gives_way || has_rival_warps);) {
      const int index = is_reversed ? static_cast<int>(std::bit_width(round)) - 1 : first_lane(round);
      round &= ~lane_bit(index);
      if (take_turn(index)) spinning |= lane_bit(index);
    }
    // Warps that hand work to one another spin too, but they store as they go.
    if (spinning != 0) spins += machine_.stores == stores ? kMostSpins / 2 : 1;
  }
  steps_ += machine_.warp_instructions - first;
  if (runnable_ != 0 && gives_way) return Outcome::GivingWay;
  if (runnable_ != 0) return spins >= kMostSpins ? Outcome::Spinning : Outcome::Busy;
  if (live_ != 0) report_deadlock();
  if (const std::optional<Actor> allocator = async.tensor_memory ? async.tensor_memory->leak() : std::nullopt) {
    machine_.findings.report(FaultKind::Trap, *allocator, {}, "the block exits with its tensor memory still allocated");
  }
  if (!order.has_released) machine_.clock.mark_silent(order.id);
  return Outcome::Ended;
}

// Returns whether the warp's turn ended in a loop that waits for another thread.
bool Block::take_turn(int index) {
  if (!warps_[index]) {
    if (spare_.empty()) spare_.push_back(std::make_unique<Warp>(machine_, *this));
    warps_[index] = std::move(spare_.back());
    spare_.pop_back();
    warps_[index]->start(index);
  }
  Warp& warp = *warps_[index];
  warp.run();
  if (warp.can_run()) return warp.is_spinning();
  runnable_ &= ~lane_bit(index);
  if (warp.live() == 0) {
    retire(index);
  } else {
    arrive(warp);
  }
  return false;
}

void Block::retire(int index) {
  live_ &= ~lane_bit(index);
  warps_[index]->views.add_to(departed_);
  spare_.push_back(std::move(warps_[index]));
  for (const int number : LanesOf{open_barriers_}) complete_if_due(number);
}

BlockId Block::copier() {
  if (!copier_) copier_ = machine_.clock.new_copier(order.id);
  return *copier_;
}

Mask Block::live_lanes(std::uint32_t warp) const {
  if ((live_ >> warp & 1) == 0) return 0;
  return warps_[warp] ? warps_[warp]->live()
                      : static_cast<Mask>(low_bits(machine_.threads.size() - std::size_t{warp} * kWarpSize));
}

std::uint64_t Block::digest() const {
  std::uint64_t digest = runnable_;
  for (const int index : LanesOf{live_})
    digest = digest * 0x9E3779B97F4A7C15 + (warps_[index] ? warps_[index]->digest() : 0);
  for (const int number : LanesOf{open_barriers_}) digest = digest * 0x9E3779B97F4A7C15 + barriers_[number].arrivals;
  return digest;
}

void Block::overrun(Actor looper) {
  if (async.waits.contains(looper.thread)) cluster.report_waits();
  const std::uint64_t steps = machine_.launch.step_limit.value_or(machine_.warp_instructions);
  const bool is_faulting = machine_.warp_instructions <= machine_.step_deadline;
  machine_.findings.end_launch(FaultKind::StepLimit, looper,
                               is_faulting
                                   ? fmt::format("still looping after {} faults", kMostFaultsATurn)
                                   : fmt::format("still looping after the block's warps ran {} instructions", steps));
}

}  // namespace tile_verify::ptx
