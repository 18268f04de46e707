#include "families/member_shrinker.hpp"

#include <algorithm>

#include "case/outputs.hpp"
#include "shrinker/budget.hpp"

namespace tile_verify::family {
namespace {

constexpr int kMaxRuns = 3000;
constexpr int kMaxRounds = 12;
constexpr int kOtherFillings = 3;     // A failure may need a page or a code that a smaller case no longer has.
constexpr Index kMaxScanSteps = 512;  // To the next value that the preconditions allow.
constexpr int kRedraws = 40;

Index cost_of(const Member& member) { return shrinker::Budget::kCostOfARun + all_cells(member.made); }

// Fewer cells, then fewer picks, then lower ones. Each step of shrinking goes down in this order, so it ends.
std::vector<Index> size_of(const Member& member) {
  std::vector<Pick> picks = member.draw.picks;
  std::ranges::sort(picks, {}, [](const Pick& pick) { return std::pair(pick.variable, pick.item); });
  std::vector<Index> size{all_cells(member.made), std::ssize(picks)};
  for (const Pick& pick : picks) size.push_back(pick.value);
  size.push_back(member.draw.filling.pages_in_order ? 0 : 1);
  size.push_back(member.draw.filling.ordinary_values ? 0 : 1);
  return size;
}

class MemberShrinker {
 public:
  MemberShrinker(const Template& family, Member failing, const MemberFails& still_fails)
      : family_(family), best_(std::move(failing)), still_fails_(still_fails) {}

  Member run() && {
    for (std::size_t i = 0; i < best_.draw.picks.size() && budget_.is_slow() && !is_spent(); ++i) halve(i);
    for (int round = 0; round < kMaxRounds && !is_spent(); ++round) {
      bool smaller = false;
      for (std::size_t i = 0; i < best_.draw.picks.size(); ++i) smaller = lower(i) || smaller;
      if (!smaller && !redraw_below() && !simplify_filling()) break;
    }
    return std::move(best_);
  }

 private:
  bool is_spent() const { return runs_ >= kMaxRuns || budget_.is_spent(); }

  bool accept(const Picker& picker, const Filling& filling) {
    if (is_spent()) return false;
    std::optional<Member> member;
    try {
      member = family_.make(picker, filling);
    } catch (const RefusedMember&) {
      return false;  // Not a case, so not a smaller failure.
    }
    if (!member) return false;
    // Filling a member's buffers takes a good part of what running it does.
    const bool is_smaller = size_of(*member) < size_of(best_);
    budget_.tried(is_smaller ? cost_of(*member) : cost_of(*member) / 4);
    if (!is_smaller) return false;
    ++runs_;
    if (!still_fails_(*member)) return false;
    best_ = std::move(*member);
    budget_.kept(cost_of(best_));
    return true;
  }

  bool allowed(const std::vector<Pick>& picks) const {
    try {
      return !family_.objection_to(replaying(picks));
    } catch (const RefusedMember&) {
      return false;
    }
  }

  Filling other_filling() {
    Filling filling = best_.draw.filling;
    filling.seed = choices_.bits();
    return filling;
  }

  // A list that gets shorter loses its end, so the items that matter are also tried at its front.
  static void rotate_lists(std::vector<Pick>& picks) {
    for (std::size_t i = picks.size(); i-- > 1;) {
      if (picks[i].variable == picks[i - 1].variable) std::swap(picks[i].value, picks[i - 1].value);
    }
  }

  bool accept_nearby(std::vector<Pick> picks, std::size_t changed) {
    if (accept(replaying(picks), best_.draw.filling)) return true;
    if (budget_.is_slow()) return false;
    for (int i = 0; i < kOtherFillings; ++i) {
      if (accept(replaying(picks), other_filling())) return true;
    }
    if (family_.declarations().variables[picks[changed].variable].kind == VariableKind::List) return false;
    const std::size_t longest = std::ranges::max(picks, {}, &Pick::item).item;
    for (std::size_t turn = 0; turn < std::min<std::size_t>(longest, 8); ++turn) {
      rotate_lists(picks);
      if (accept(replaying(picks), best_.draw.filling)) return true;
    }
    return false;
  }

  // Tries the first value that the preconditions allow, from the target up.
  bool accept_from(std::size_t i, Index target) {
    std::vector<Pick> picks = best_.draw.picks;
    const Index end = picks[i].value;
    picks[i].value = target;
    for (Index steps = 0; steps < kMaxScanSteps && picks[i].value < end; ++steps) {
      if (allowed(picks)) return accept_nearby(picks, i);
      picks[i].value += picks[i].domain.step;
    }
    return false;
  }

  // The least value, or else half the way to it for as long as that fails too.
  void halve(std::size_t i) {
    if (accept_from(i, best_.draw.picks[i].domain.least)) return;
    while (i < best_.draw.picks.size() && budget_.is_slow()) {
      const Pick pick = best_.draw.picks[i];
      const Index half = pick.domain.floor(pick.domain.least + (pick.value - pick.domain.least) / 2);
      if (half == pick.domain.least || !accept_from(i, half)) return;
    }
  }

  // The least few values, and then ever smaller steps down.
  bool lower_once(std::size_t i) {
    const Pick pick = best_.draw.picks[i];
    const Index steps = (pick.value - pick.domain.least) / pick.domain.step;
    const Index few = std::min<Index>(steps, pick.domain.has_edges ? 3 : 16);
    for (Index low = 0; low < few; ++low) {
      if (accept_from(i, pick.domain.least + low * pick.domain.step)) return true;
    }
    // Steps of a power of two keep a remainder, on which a ragged tail depends.
    for (auto down = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(steps - few))); down > 0; down /= 2) {
      if (accept_from(i, pick.value - down * pick.domain.step)) return true;
    }
    return false;
  }

  bool lower(std::size_t i) {
    bool smaller = false;
    while (i < best_.draw.picks.size() && !is_spent() && lower_once(i)) smaller = true;
    return smaller;
  }

  // Variables that a precondition or the failure ties together can only move together.
  bool redraw_below() {
    const std::vector<Pick> ceiling = best_.draw.picks;
    const Picker picker = [&](const Pick& wanted, std::span<const Index> landmarks) {
      Domain domain = wanted.domain;
      domain.most = replaying(ceiling)(wanted, landmarks);
      return draw_from(domain, landmarks, choices_);
    };
    const int last_run = runs_ + kRedraws;
    for (int tries = 0; tries < 25 * kRedraws && runs_ < last_run && !is_spent(); ++tries) {
      if (accept(picker, other_filling())) return true;
    }
    return false;
  }

  bool simplify_filling() {
    bool simpler = false;
    for (bool Filling::* feature : {&Filling::pages_in_order, &Filling::ordinary_values}) {
      const Draw draw = best_.draw;
      Filling filling = draw.filling;
      filling.*feature = true;
      simpler = accept(replaying(draw.picks), filling) || simpler;
    }
    return simpler;
  }

  const Template& family_;
  Member best_;
  const MemberFails& still_fails_;
  Choices choices_{best_.draw.filling.seed, -1};
  int runs_ = 0;
  shrinker::Budget budget_{cost_of(best_)};
};

}  // namespace

Member shrink_member(const Template& family, Member failing, const MemberFails& still_fails) {
  return MemberShrinker(family, std::move(failing), still_fails).run();
}

}  // namespace tile_verify::family
