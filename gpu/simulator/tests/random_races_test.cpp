// Holds the race detector to the whole happens-before relation, worked out pair by pair, on small random programs.
// A program is a list of steps that could run in that order, and each wait is for all of a counter's additions. So the
// relation is the same however the threads are scheduled.
#include "tests/harness.hpp"

#include <fmt/format.h>

#include <bitset>
#include <random>
#include <set>

namespace tile_verify::ptx::testing {
namespace {

constexpr std::array kThreads{0, 1, 32, 64};  // Of each of two blocks.
constexpr int kParties = 2 * kThreads.size();
constexpr int kFirstLine = 11;
constexpr int kFirstCounter = 64;

enum class Reach : std::uint8_t { Weak, Block, Gpu };
enum class Does : std::uint8_t { Load, Store, Add, Wait, Fence, Meet };

struct Step {
  Does does = Does::Load;
  unsigned parties = 0;    // A bit for each. At a meeting, those that arrive.
  unsigned departing = 0;  // Those that wait at it.
  std::string meeting;     // Its code.
  Reach reach = Reach::Weak;
  bool orders = false;  // An addition releases, and a wait acquires.
  bool is_shared = false;
  int offset = 0;
  int size = 4;
  int value = 0;  // Of each stored byte, or the count that is waited for.
};

int block_of(int party) { return party / static_cast<int>(kThreads.size()); }

class Drawer {
 public:
  explicit Drawer(unsigned seed) : random_(seed) {}

  std::vector<Step> program() {
    const bool is_shared = below(3) == 0;
    const int parties = is_shared || below(2) == 0 ? kParties / 2 : kParties;
    int party = below(parties);
    for (int left = 2 + below(4); left > 0; --left) {
      access(party, is_shared, parties);
      const int next = below(parties);
      // Mostly something that might order the two, so that most races hang on a detail.
      if (below(8) != 0) hand_over(party, next, below(parties));
      party = next;
    }
    return steps_;
  }

 private:
  int below(int count) { return static_cast<int>(random_() % count); }
  Reach strong() { return below(5) == 0 ? Reach::Block : Reach::Gpu; }

  void access(int party, bool is_shared, int parties) {
    Step step{.does = std::array{Does::Load, Does::Store, Does::Store, Does::Add}[below(4)], .parties = 1U << party};
    step.is_shared = is_shared;
    step.size = step.does == Does::Add ? 4 : 1 << below(4);
    step.offset = below(8) / step.size * step.size;
    step.value = 1 + below(2);
    if (step.does == Does::Add || below(5) == 0) step.reach = strong();
    steps_.push_back(step);
    // Enough loads to make a word's history worth pruning.
    for (int more = step.does == Does::Load && below(3) == 0 ? 12 : 0; more > 0; --more) {
      step.parties = 1U << (below(4) == 0 ? below(parties) : party);
      steps_.push_back(step);
    }
  }

  void meet(int party) {
    const int shift = block_of(party) * 4;
    const std::string in_block = fmt::format("setp.eq.u32 p, z, {};", block_of(party));
    const auto add = [&](unsigned arriving, unsigned departing, const std::string& code) {
      steps_.push_back({Does::Meet, arriving << shift, departing << shift, in_block + code});
    };
    const std::string named = std::to_string(++barriers_) + ", 64;";
    const auto in_warp = [](int warp) {
      return fmt::format("shr.u32 y, t, 5; setp.eq.and.u32 q, y, {}, p; @q ", warp);
    };
    switch (below(6)) {
      case 0: return add(0b0011, 0b0011, "@p bar.warp.sync -1;");
      case 1: return add(0b0011, 0b0011, "setp.lt.and.u32 p, t, 2, p; @p bar.warp.sync 3;");
      case 2: return add(0b0111, 0b0111, "setp.lt.and.u32 p, t, 64, p; @p bar.sync " + named);
      case 3: return add(0b1011, 0b1000, in_warp(0) + "bar.arrive " + named + in_warp(2) + "bar.sync " + named);
      default: return add(0b1111, 0b1111, "@p bar.sync 0;");
    }
  }

  void maybe_fence(int party) {
    if (below(4) == 0) return;
    const int neighbour = below(4) == 0 ? block_of(party) * 4 + below(4) : party;
    steps_.push_back({.does = Does::Fence, .parties = 1U << neighbour, .reach = strong()});
  }

  void hand_over(int from, int to, int other) {
    if (block_of(from) == block_of(to) && below(3) != 0) return meet(from);
    const int counter = kFirstCounter + 4 * counters_++;
    const int adders = 1 + below(2);
    for (int i = 0; i < adders; ++i) {
      const int adder = i == 0 ? from : other;
      maybe_fence(adder);
      if (below(4) == 0) meet(adder);
      steps_.push_back(
          {.does = Does::Add, .parties = 1U << adder, .reach = strong(), .orders = below(2) == 0, .offset = counter});
    }
    steps_.push_back({.does = Does::Wait,
                      .parties = 1U << to,
                      .reach = strong(),
                      .orders = below(2) == 0,
                      .offset = counter,
                      .value = adders});
    if (below(4) == 0 && barriers_ < 10) meet(to);
    maybe_fence(to);
  }

  std::mt19937 random_;
  std::vector<Step> steps_;
  int barriers_ = 0;
  int counters_ = 0;
};

std::string line_of(const Step& step) {
  if (step.does == Does::Meet) return step.meeting;
  const int party = std::countr_zero(step.parties);
  const std::string guard =
      fmt::format("setp.eq.u32 p, z, {}; setp.eq.and.u32 p, t, {}, p; ", block_of(party), kThreads[party % 4]);
  const std::string scope = step.reach == Reach::Block ? ".cta" : ".gpu";
  const auto with = [&](const char* order) {
    return step.reach == Reach::Weak ? "" : (step.orders ? order : ".relaxed") + scope;
  };
  const std::string space = step.is_shared ? ".shared" : ".global";
  const std::string place = fmt::format("[{}+{}]", step.is_shared ? "s" : "out", step.offset);
  switch (step.does) {
    case Does::Load: return guard + fmt::format("@p ld{}{}.u{} w, {};", with(""), space, 8 * step.size, place);
    case Does::Store:
      return guard + fmt::format("@p st{}{}.u{} {}, {};", with(""), space, 8 * step.size, place,
                                 0x0101010101010101 * step.value);
    case Does::Add: return guard + fmt::format("@p red{}{}.add.u32 {}, 1;", with(".release"), space, place);
    case Does::Fence: return guard + "@p fence.acq_rel" + scope + ";";
    default:
      return guard + fmt::format("{{ @!p bra over; again: ld{}.u32 x, {}; setp.ne.u32 p, x, {}; @p bra again; over: }}",
                                 with(".acquire"), place, step.value);
  }
}

// Each step is two points in time for each party: as it starts, and as it ends.
class Relation {
 public:
  explicit Relation(const std::vector<Step>& steps) : steps_(steps), before_(steps.size() * 2 * kParties) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      for (int party = 0; party < kParties; ++party) {
        if (i != 0) add(end(i - 1, party), start(i, party));
        add(start(i, party), end(i, party));
        for (int other = 0; other < kParties; ++other) {
          if ((steps[i].parties >> party & steps[i].departing >> other & 1) != 0) add(start(i, party), end(i, other));
        }
      }
    }
    close();
    std::vector<std::pair<std::size_t, std::size_t>> handed;
    for (std::size_t release = 0; release < steps.size(); ++release) {
      for (std::size_t acquire = release + 1; acquire < steps.size(); ++acquire) {
        if (synchronize(release, acquire)) handed.emplace_back(end(release), end(acquire));
      }
    }
    for (const auto& [from, to] : handed) add(from, to);
    close();
  }

  bool race(std::size_t i, std::size_t j) const {
    const Step& a = steps_[i];
    const Step& b = steps_[j];
    const auto writes = [](const Step& step) { return step.does == Does::Store || step.does == Does::Add; };
    if (a.does >= Does::Fence || b.does >= Does::Fence || (!writes(a) && !writes(b))) return false;
    if (a.is_shared != b.is_shared || a.offset >= b.offset + b.size || b.offset >= a.offset + a.size) return false;
    if (a.does == Does::Store && b.does == Does::Store && a.value == b.value) return false;
    return !holds_both(std::min(a.reach, b.reach), i, j) && !precedes(i, j) && !precedes(j, i);
  }

 private:
  using Points = std::bitset<2048>;

  int party_of(std::size_t step) const { return std::countr_zero(steps_[step].parties); }
  static std::size_t start(std::size_t step, int party) { return step * 2 * kParties + party; }
  static std::size_t end(std::size_t step, int party) { return start(step, party) + kParties; }
  std::size_t end(std::size_t step) const { return end(step, party_of(step)); }
  bool precedes(std::size_t i, std::size_t j) const { return before_[start(j, party_of(j))][end(i)]; }
  void add(std::size_t from, std::size_t to) { edges_to_[to].push_back(from); }

  // Every edge leads forward.
  void close() {
    for (std::size_t point = 0; point < before_.size(); ++point) {
      for (const std::size_t earlier : edges_to_[point]) before_[point] |= Points(before_[earlier]).set(earlier);
    }
  }

  bool holds_both(Reach reach, std::size_t i, std::size_t j) const {
    return reach == Reach::Gpu || (reach == Reach::Block && block_of(party_of(i)) == block_of(party_of(j)));
  }

  // A releasing addition, or a fence before an addition, and likewise a wait for that addition.
  bool synchronize(std::size_t release, std::size_t acquire) const {
    const auto stands_for = [&](std::size_t step, std::size_t access, bool is_in_order) {
      return step == access ? steps_[step].orders : steps_[step].does == Does::Fence && is_in_order;
    };
    for (std::size_t add = release; add < acquire; ++add) {
      if (steps_[add].does != Does::Add || !stands_for(release, add, precedes(release, add))) continue;
      for (std::size_t wait = add + 1; wait <= acquire; ++wait) {
        if (steps_[wait].does != Does::Wait || steps_[wait].offset != steps_[add].offset) continue;
        const Reach reach =
            std::min({steps_[release].reach, steps_[add].reach, steps_[wait].reach, steps_[acquire].reach});
        if (stands_for(acquire, wait, precedes(wait, acquire)) && holds_both(reach, add, wait)) return true;
      }
    }
    return false;
  }

  const std::vector<Step>& steps_;
  std::vector<Points> before_;
  std::vector<std::vector<std::size_t>> edges_to_{before_.size()};
};

TEST_CASE("the race detector agrees with the whole relation on random programs") {
  constexpr unsigned kPrograms = 3000;
  unsigned racy = 0;
  for (unsigned seed = 0; seed < kPrograms; ++seed) {
    const std::vector<Step> steps = Drawer(seed).program();
    std::string body = "mov.u32 z, %ctaid.x;";
    for (const Step& step : steps) body += "\n" + line_of(step);
    const Relation relation(steps);
    std::set<std::string> racing;
    std::set<std::string> racing_loads;
    bool writes_race = false;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      for (std::size_t j = 0; j < steps.size(); ++j) {
        if (i == j || !relation.race(i, j)) continue;
        const std::string line = fmt::format("PTX:{}", kFirstLine + i);
        racing.insert(line);
        if (steps[i].does == Does::Load) racing_loads.insert(line);
        writes_race |= steps[i].does != Does::Load && steps[j].does != Does::Load;
      }
    }
    std::set<std::string> reported;
    for (const Fault& fault : run_lines(body, {.grid = {2}, .block = {96}}).faults) reported.insert(fault.source);
    CAPTURE(seed, body, racing, reported);
    REQUIRE(reported.empty() == racing.empty());
    REQUIRE(std::ranges::includes(racing, reported));
    // Once two writes have raced, only one of them is remembered.
    REQUIRE((writes_race || reported == racing_loads));
    racy += racing.empty() ? 0 : 1;
  }
  CHECK(racy > kPrograms / 4);
  CHECK(racy < kPrograms * 3 / 4);
}

}  // namespace
}  // namespace tile_verify::ptx::testing
