// Runs clusters of blocks one after another. One that waits for others stays resident while they run.
#include "machine/cluster.hpp"

#include <fmt/format.h>

#include <deque>
#include <random>
#include <unordered_set>

namespace tile_verify::ptx {
namespace {

// Of loops that only wait, with no store anywhere. A loop that counts its tries never repeats exactly.
constexpr std::uint64_t kLongestWait = std::uint64_t{1} << 28;
constexpr std::size_t kMostStates = 64;
constexpr BlockId kMostContenders = 64;  // Each holds its registers and shadows meanwhile.

class Grid {
 public:
  Grid(Machine& machine, BlockId first, BlockId end) : machine_(machine), clusters_(end), started_(first) {}

  void run() {
    while (started_ < clusters_ || !resident_.empty()) {
      if (resident_.empty()) admit();
      std::unique_ptr<Cluster> cluster = std::move(resident_.front());
      resident_.pop_front();
      const std::uint64_t stores = machine_.stores;
      const Block::Outcome outcome = cluster->run();
      if (outcome == Block::Outcome::Ended) {
        spare_.push_back(std::move(cluster));
        if (resident_.empty()) machine_.findings.settle_suspects();
      } else if (outcome == Block::Outcome::GivingWay) {
        const auto place = static_cast<std::ptrdiff_t>(places_() % (resident_.size() + 1));
        resident_.insert(resident_.begin() + std::min(place + 1, std::ssize(resident_)), std::move(cluster));
      } else {
        resident_.push_back(std::move(cluster));
      }
      const bool gives_way = outcome == Block::Outcome::GivingWay;
      const BlockId room = gives_way ? std::min(room_, kMostContenders) : room_;
      const bool admits = outcome != Block::Outcome::Ended && started_ < clusters_ && resident_.size() < room;
      if (admits) admit();
      if (admits || gives_way || outcome == Block::Outcome::Ended || machine_.stores != stores) {
        quiet_turns_ = 0;
        quiet_since_ = machine_.warp_instructions;
        states_.clear();
      } else if (++quiet_turns_ % resident_.size() == 0) {
        check_progress(outcome);
      }
    }
  }

 private:
  void admit() {
    if (spare_.empty()) spare_.push_back(std::make_unique<Cluster>(machine_));
    resident_.push_front(std::move(spare_.back()));
    spare_.pop_back();
    const BlockId first = started_ / wave_ * wave_;
    const BlockId last = std::min(first + wave_, clusters_) - 1;
    resident_.front()->start(machine_.choices.is_reversed ? last - (started_ - first) : started_);
    ++started_;
  }

  // Every block has had a turn, and no memory has changed. If the state repeats, it will repeat for good.
  void check_progress(Block::Outcome last) {
    const Actor waiter = resident_.back()->a_runnable_thread();
    if (states_.size() < kMostStates) {
      std::uint64_t state = 0;
      for (const auto& cluster : resident_) state = state * 0x9E3779B97F4A7C15 + cluster->digest();
      if (!states_.insert(state).second) {
        resident_.back()->report_waits();
        machine_.findings.end_launch(FaultKind::StepLimit, waiter,
                                     "every thread that can still run loops for good" + remainder());
      }
    }
    if (last == Block::Outcome::Spinning && machine_.warp_instructions - quiet_since_ > kLongestWait) {
      throw Unsupported(fmt::format("every thread has waited for {} instructions, and may wait for good{} ({})",
                                    kLongestWait, remainder(), machine_.program.describe(waiter.site)));
    }
  }

  std::string remainder() const {
    if (started_ == clusters_) return "";
    return fmt::format(", and the GPU holds only {} of the {} blocks at once", room_ * size_, clusters_ * size_);
  }

  Machine& machine_;
  const BlockId size_ = static_cast<BlockId>(volume_of(machine_.clusters.shape));
  const BlockId clusters_;
  const BlockId wave_ = std::max(machine_.blocks_at_once() / size_, 1U);
  // The first order has shown that the waiters fit. A reversed wave needs room beside them, to reach its first block.
  const BlockId room_ = machine_.choices.is_reversed ? 2 * wave_ : wave_;
  BlockId started_;
  std::deque<std::unique_ptr<Cluster>> resident_;
  std::vector<std::unique_ptr<Cluster>> spare_;
  std::uint64_t quiet_turns_ = 0;
  std::uint64_t quiet_since_ = 0;
  std::unordered_set<std::uint64_t> states_;
  std::minstd_rand places_;  // NOLINT(bugprone-random-generator-seed): a verdict must repeat.
};

}  // namespace

void run_grid(Machine& machine) {
  const std::optional<BlockId> block = machine.choices.only_block;
  const BlockId first = block ? machine.clusters.cluster_of(*block) : 0;
  run_clusters(machine, first, block ? first + 1 : machine.clusters.count());
}

void run_clusters(Machine& machine, BlockId first, BlockId end) { Grid(machine, first, end).run(); }

}  // namespace tile_verify::ptx
