// Runs blocks one after another. A block that waits for others stays resident while they run.
#include "machine/block.hpp"

#include <fmt/format.h>

#include <deque>
#include <unordered_set>

namespace tile_verify::ptx {
namespace {

// Of loops that only wait, with no store anywhere. A loop that counts its tries never repeats exactly.
constexpr std::uint64_t kLongestWait = std::uint64_t{1} << 28;
constexpr std::size_t kMostStates = 64;

class Grid {
 public:
  explicit Grid(Machine& machine)
      : machine_(machine), blocks_(static_cast<BlockId>(volume_of(machine.launch.shape.grid))) {}

  void run() {
    while (started_ < blocks_ || !resident_.empty()) {
      if (resident_.empty()) admit();
      std::unique_ptr<Block> block = std::move(resident_.front());
      resident_.pop_front();
      const std::uint64_t stores = machine_.stores;
      const Block::Outcome outcome = block->run();
      if (outcome == Block::Outcome::Ended) {
        spare_.push_back(std::move(block));
        if (resident_.empty()) machine_.findings.settle_suspects();
      } else {
        resident_.push_back(std::move(block));
      }
      const bool admits = outcome != Block::Outcome::Ended && started_ < blocks_ && resident_.size() < room_;
      if (admits) admit();
      if (admits || outcome == Block::Outcome::Ended || machine_.stores != stores) {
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
    if (spare_.empty()) spare_.push_back(std::make_unique<Block>(machine_));
    resident_.push_front(std::move(spare_.back()));
    spare_.pop_back();
    resident_.front()->start(machine_.choices.is_reversed ? blocks_ - 1 - started_ : started_);
    ++started_;
  }

  // Every block has had a turn, and no memory has changed. If the state repeats, it will repeat for good.
  void check_progress(Block::Outcome last) {
    const Actor waiter = resident_.back()->a_runnable_thread();
    if (states_.size() < kMostStates) {
      std::uint64_t state = 0;
      for (const auto& block : resident_) state = state * 0x9E3779B97F4A7C15 + block->digest();
      if (!states_.insert(state).second) {
        machine_.findings.end_launch(FaultKind::StepLimit, waiter, "every thread loops for good" + remainder());
      }
    }
    if (last == Block::Outcome::Spinning && machine_.warp_instructions - quiet_since_ > kLongestWait) {
      throw Unsupported(fmt::format("every thread has waited for {} instructions, and may wait for good{} ({})",
                                    kLongestWait, remainder(), machine_.program.describe(waiter.site)));
    }
  }

  std::string remainder() const {
    if (started_ == blocks_) return "";
    return fmt::format(", and the GPU holds only {} of the {} blocks at once", room_, blocks_);
  }

  Machine& machine_;
  const BlockId blocks_;
  const BlockId room_ = machine_.blocks_at_once();
  BlockId started_ = 0;
  std::deque<std::unique_ptr<Block>> resident_;
  std::vector<std::unique_ptr<Block>> spare_;
  std::uint64_t quiet_turns_ = 0;
  std::uint64_t quiet_since_ = 0;
  std::unordered_set<std::uint64_t> states_;
};

}  // namespace

void run_grid(Machine& machine) { Grid(machine).run(); }

}  // namespace tile_verify::ptx
