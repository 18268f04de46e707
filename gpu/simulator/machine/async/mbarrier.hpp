// A barrier in shared memory, which counts arrivals and bytes, phase after phase.
#pragma once

#include "machine/findings.hpp"
#include "order/views.hpp"

namespace tile_verify::ptx {

struct Machine;

class Mbarrier {
 public:
  static constexpr std::int64_t kLargestCount = (1 << 20) - 1;

  Mbarrier(Machine& machine, const Spot& spot, Actor initializer, std::uint32_t count);

  std::uint64_t phase() const { return phase_; }
  std::uint32_t pending() const { return pending_; }
  void require_initialized(const Warp& warp, Actor user) const;  // As far as that thread can know.

  // What these bring is passed on when the current phase completes.
  void gather(const View& brought) { gathered_ |= brought; }
  void arrive(Actor arriver, std::uint64_t count, bool drops);
  void expect_bytes(Actor expecter, std::uint32_t bytes);
  void deliver_bytes(Actor deliverer, std::uint64_t bytes);

  BlockId copier_for(BlockId issuer);  // What a block's copies that signal this barrier are made by.

  // What a thread learns from seeing that the last phase is complete. A parity also fits the phase two before, so a
  // thread that cannot know of the one between may have seen only that.
  const View& last_phase() const { return completed_[0]; }
  const View& last_phase_of_its_parity(const Viewpoint& from) const;

  std::string name() const;
  std::string describe_phase() const;

 private:
  void complete_if_due();
  [[noreturn]] void misuse(Actor actor, const std::string& what) const;

  Machine* machine_;
  Spot spot_;
  Actor initializer_;
  Time initialized_;
  BlockId herald_;  // Each completion is an event of this agent's, so that threads can know of it.
  std::vector<std::pair<BlockId, BlockId>> copiers_;

  std::uint64_t phase_ = 0;
  std::uint32_t count_;
  std::uint32_t pending_;
  std::int64_t expected_bytes_ = 0;
  std::int64_t delivered_bytes_ = 0;
  std::optional<Actor> last_arriver_;
  std::optional<Actor> last_expecter_;
  std::optional<Actor> last_deliverer_;
  View gathered_;
  std::array<View, 3> completed_;  // The latest first.
  std::array<Time, 2> completed_at_{};
};

}  // namespace tile_verify::ptx
