#include "team.hpp"

#include "notes.hpp"

#include <algorithm>
#include <deque>
#include <future>

namespace tile_verify::ptx {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kLeastWork = 1 << 19;  // Threads times operations. Less ends about as soon as a thread starts.
constexpr BlockId kSharesOfAMember = 16;

class Team {
 public:
  Team(simulator::Device& device, const Program& program, Launch launch, BlockId size) : launch_(std::move(launch)) {
    interrupt_ = std::exchange(launch_.interrupt, &has_failed_);
    for (BlockId i = 0; i < size; ++i)
      members_.emplace_back(device, program, launch_, lessons_.emplace_back(Lessons{.team = &teamwork_}), Choices{});
    share_ = std::max(members_.front().clusters.count() / size / kSharesOfAMember, 1U);
    next_ = std::uint64_t{size} * share_;
  }

  std::optional<simulator::Execution> run() {
    supervise();
    Machine& first = members_.front();
    for (Machine& member : members_) {
      if (has_failed_ || !member.findings.finish().empty() || (&member != &first && !absorb(first, member))) {
        teamwork_.journal.roll_back();
        return std::nullopt;
      }
    }
    first.global.mark_written();
    first.global.leave_footprints();
    simulator::Execution execution = execution_of(first, true);
    execution.host_threads = static_cast<int>(members_.size());
    return execution;
  }

 private:
  void supervise() {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::future<void>> working;
    try {
      for (std::size_t i = 0; i < members_.size(); ++i)
        working.push_back(std::async(std::launch::async, &Team::work, this, i));
    } catch (const std::system_error&) {
      has_failed_ = true;
    }
    // A block that raced with another may have read a bound that keeps it going for hours.
    std::optional<std::chrono::steady_clock::time_point> deadline;
    for (const std::future<void>& member : working) {
      while (member.wait_for(20ms) != std::future_status::ready) {
        const auto now = std::chrono::steady_clock::now();
        if (!deadline && has_one_ended_) deadline = now + 1s + 8 * (now - start);
        if ((deadline && now > *deadline) || (interrupt_ && *interrupt_)) has_failed_ = true;
      }
    }
  }

  // Each starts with a share of its own.
  void work(std::size_t place) try {
    Machine& member = members_[place];
    const std::uint64_t clusters = member.clusters.count();
    for (std::uint64_t first = place * share_; first < clusters && !has_failed_; first = next_.fetch_add(share_)) {
      run_clusters(member, static_cast<BlockId>(first), static_cast<BlockId>(std::min(first + share_, clusters)));
      if (needs_one_thread(member)) has_failed_ = true;
    }
    has_one_ended_ = true;
  } catch (...) {  // Whatever it was, one thread will meet it again.
    has_failed_ = true;
  }

  static bool needs_one_thread(const Machine& member) {
    for (std::size_t i = 0; i < member.remarked.size(); ++i) {
      if (member.remarked[i] && member.program.remarks[i].kind == Remark::Kind::Machine)
        return true;  // Such as a clock.
    }
    return member.findings.count() != 0 || !member.findings.doubts().empty() ||
           !member.lessons.foresight.writes.empty() || !member.printed.empty() || member.has_another_order() ||
           member.may_contend;
  }

  static bool absorb(Machine& into, Machine& other) {
    into.warp_instructions += other.warp_instructions;
    into.thread_instructions += other.thread_instructions;
    std::ranges::transform(into.site_counts, other.site_counts, into.site_counts.begin(), std::plus{});
    for (std::size_t i = 0; i < into.remarked.size(); ++i) into.remarked[i] = into.remarked[i] || other.remarked[i];
    return into.global.absorb(other.global);
  }

  Launch launch_;
  const std::atomic<bool>* interrupt_ = nullptr;  // The caller's.
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> has_one_ended_ = false;
  Teamwork teamwork_;
  std::deque<Lessons> lessons_;
  std::deque<Machine> members_;
  std::uint64_t share_ = 1;  // Clusters.
  std::atomic<std::uint64_t> next_ = 0;
};

}  // namespace

std::optional<simulator::Execution> run_as_a_team(simulator::Device& device, const Program& program,
                                                  const Launch& launch) {
  const Clusters clusters{launch.shape.grid, program.entry->required_cluster.value_or(launch.cluster)};
  const BlockId size = std::min(static_cast<BlockId>(launch.host_threads), clusters.count());
  const std::uint64_t work = volume_of(launch.shape.grid) * volume_of(launch.shape.block) * program.ops.size();
  if (size < 2 || work < kLeastWork || launch.cooperative || device.unfit_for_threads.contains(&program))
    return std::nullopt;
  std::optional<simulator::Execution> execution = Team(device, program, launch, size).run();
  if (!execution) device.unfit_for_threads.insert(&program);
  return execution;
}

}  // namespace tile_verify::ptx
