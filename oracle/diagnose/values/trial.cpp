#include "values/trial.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <utility>

#include "diagnose/words.hpp"
#include "support/text.hpp"
#include "values/chance.hpp"

namespace tile_verify::diagnosis {
namespace {

// Every hypothesis meets so many wrong cells, and as many right ones. The one that is named then meets far more.
constexpr Index kCellsScreened = 2048;
constexpr Index kWrongCellsConfirmed = Index{1} << 20;
constexpr Index kRightCellsConfirmed = Index{1} << 16;

constexpr std::size_t kMostWitnesses = 32;

Index group_of(const Hypothesis& hypothesis, const Sample& sample) {
  return hypothesis.group && sample.cell ? hypothesis.group(*sample.cell) : 0;
}

bool spares(const Hypothesis& hypothesis, std::span<const Sample> right) {
  return !hypothesis.says_where || std::ranges::all_of(right, [&](Sample sample) {
    // A contract may excuse a cell, which then holds either what is expected or what the hypothesis predicts.
    if (hypothesis.gives(sample, 0)) return true;
    return std::exchange(sample.actual, sample.expected) != sample.expected && hypothesis.gives(sample, 0);
  });
}

}  // namespace

Trial::Trial(const Evidence& evidence)
    : evidence_(evidence), hypotheses_(evidence.of()), standings_(hypotheses_.all().size()) {
  Sample as_if_right = evidence.wrong(0);
  as_if_right.actual = as_if_right.expected;
  for (std::size_t i = 0; i < standings_.size(); ++i)
    standings_[i].was_a_rival = !spares(hypotheses_.all()[i], {&as_if_right, 1});
  pattern_surprise_ = surprise_of_pattern(evidence.wrong_count(), std::ssize(evidence.right_samples(kCellsScreened)));
  weigh(hypotheses_, evidence);
}

void Trial::hear(const Evidence& rerun) { weigh(Hypotheses(rerun.of()), rerun); }

void Trial::hear_other_pages(const Evidence& rerun, bool read_outside_a_buffer) {
  const Hypotheses hypotheses(rerun.of());
  const std::vector<Sample> wrong = rerun.wrong_samples(kCellsScreened);
  const std::vector<Sample> right = rerun.right_samples(kCellsScreened);
  for (std::size_t i = 0; i < standings_.size(); ++i) {
    const Hypothesis& hypothesis = hypotheses.all()[i];
    if (!standings_[i].fits) continue;
    Choices choices;
    const auto explains = [&](const Sample& sample) { return narrow(hypothesis, sample, choices); };
    const auto strays = [&](const Sample& sample) {
      return sample.cell && replay(rerun.of(), *hypothesis.misread, *sample.cell).strayed;
    };
    if (!read_outside_a_buffer) {
      standings_[i].fits = std::ranges::all_of(wrong, explains) && spares(hypothesis, right);
    } else if (hypothesis.misread) {
      standings_[i].fits = std::ranges::any_of(wrong, strays) || std::ranges::any_of(right, strays);
    }
  }
}

bool Trial::narrow(const Hypothesis& hypothesis, const Sample& wrong, Choices& choices) {
  const std::uint64_t all = ~std::uint64_t{0} >> (Hypothesis::kMostChoices - hypothesis.choices);
  std::uint64_t& open = choices.try_emplace(group_of(hypothesis, wrong), all).first->second;
  for (std::uint64_t left = open; left != 0; left &= left - 1) {
    const int choice = std::countr_zero(left);
    if (!hypothesis.gives(wrong, choice)) open &= ~(std::uint64_t{1} << choice);
  }
  return open != 0;
}

void Trial::weigh(const Hypotheses& hypotheses, const Evidence& evidence) {
  const std::vector<Sample> wrong = evidence.wrong_samples(kCellsScreened);
  const std::vector<Sample> right = evidence.right_samples(kCellsScreened);
  std::vector<Sample> witnesses;
  for (const Sample& sample : wrong) {
    const auto same = [&](std::uint32_t earlier) { return same_bits(evidence.of(), earlier, sample.actual); };
    if (witnesses_.size() == kMostWitnesses || std::ranges::any_of(witnesses_, same)) continue;
    witnesses_.push_back(sample.actual);
    witnesses.push_back(sample);
    value_surprise_ += surprise_of_value(evidence.of(), sample);
  }
  for (std::size_t i = 0; i < standings_.size(); ++i) {
    const Hypothesis& hypothesis = hypotheses.all()[i];
    Standing& standing = standings_[i];
    const auto explains = [&](const Sample& sample) { return narrow(hypothesis, sample, standing.choices); };
    standing.fits = standing.fits && std::ranges::all_of(wrong, explains) && spares(hypothesis, right);
    if (!standing.fits) continue;
    for (const Sample& witness : witnesses) {
      const Index group = group_of(hypothesis, witness);
      if (std::ranges::count(standing.witnessed_groups, group) == 0) standing.witnessed_groups.push_back(group);
    }
  }
}

bool Trial::any_fits() const { return std::ranges::any_of(standings_, &Standing::fits); }

// What it predicted, less the freedom that its choices gave it.
double Trial::odds_of(std::size_t hypothesis) const {
  const Hypothesis& stated = hypotheses_.all()[hypothesis];
  const Standing& standing = standings_[hypothesis];
  double odds = value_surprise_ + (stated.says_where ? pattern_surprise_ : 0);
  for (Index group : standing.witnessed_groups)
    odds += std::log2(static_cast<double>(std::popcount(standing.choices.at(group))) / stated.choices);
  return odds;
}

// The deepest first, then the likeliest.
std::vector<Trial::Candidate> Trial::candidates() const {
  std::map<std::pair<Cause, Depth>, Candidate> found;
  std::map<std::pair<Cause, Depth>, double> refuted;
  for (std::size_t i = 0; i < standings_.size(); ++i) {
    const Hypothesis& hypothesis = hypotheses_.all()[i];
    const std::pair key{hypothesis.cause, hypothesis.depth};
    if (standings_[i].fits) {
      found.try_emplace(key, hypothesis.cause, hypothesis.depth).first->second.fitting.push_back(i);
    } else if (standings_[i].was_a_rival) {
      ++refuted[key];
    }
  }
  std::vector<Candidate> all;
  for (auto& [key, candidate] : found) {
    std::ranges::stable_sort(candidate.fitting, std::greater{}, [&](std::size_t i) { return odds_of(i); });
    // The more variants of a cause were tried, the likelier it is that one fits by chance.
    const auto fitting = static_cast<double>(candidate.fitting.size());
    candidate.odds = odds_of(candidate.fitting[0]) + std::log2(fitting / (fitting + refuted[key]));
    all.push_back(std::move(candidate));
  }
  std::ranges::sort(all, std::greater{},
                    [](const Candidate& one) { return std::tuple(one.depth, one.odds, one.cause); });
  return all;
}

bool Trial::holds_throughout(std::size_t hypothesis) const {
  const Hypothesis& stated = hypotheses_.all()[hypothesis];
  Choices choices = standings_[hypothesis].choices;
  const auto explains = [&](Index i) { return narrow(stated, evidence_.wrong(i), choices); };
  return std::ranges::all_of(spread_over(evidence_.wrong_count(), kWrongCellsConfirmed), explains) &&
         (!stated.says_where || spares(stated, evidence_.right_samples(kRightCellsConfirmed)));
}

Suspect Trial::suspect_of(const Candidate& candidate) const {
  const Hypothesis& best = hypotheses_.all()[candidate.fitting[0]];
  const Sample first = evidence_.wrong(0);
  const int choice = std::countr_zero(standings_[candidate.fitting[0]].choices.at(group_of(best, first)));
  const std::string fact = best.fact ? best.fact(first, choice) : "";
  // Variants of one cause that the evidence cannot tell apart.
  std::vector<std::string> reasons;
  for (std::size_t i : candidate.fitting) {
    const Hypothesis& other = hypotheses_.all()[i];
    if (other.says_where == best.says_where && reasons.size() < 2 && std::ranges::count(reasons, other.reason) == 0)
      reasons.push_back(other.reason);
  }
  const std::string reason = joined(reasons, "; or ");
  if (candidate.depth == Depth::Mechanism && !fact.empty())
    return {candidate.cause, fact, candidate.depth, candidate.odds, reason};
  return {candidate.cause, (fact.empty() ? "" : fact + ": ") + reason, candidate.depth, candidate.odds};
}

Suspects Trial::suspects() const {
  Suspects all;
  for (const Candidate& candidate : candidates()) all.push_back(suspect_of(candidate));
  return all;
}

Suspects Trial::confirmed_suspects() const {
  constexpr std::size_t kVariantsConfirmed = 3;
  if (std::max(evidence_.of().space.cells(), evidence_.wrong_count()) <= kCellsScreened) return suspects();
  Suspects confirmed;
  for (Candidate& candidate : candidates()) {
    const auto outranks = [&](const Suspect& one) { return one.is_convincing() && one.depth > candidate.depth; };
    if (std::ranges::any_of(confirmed, outranks)) break;
    candidate.fitting.resize(std::min(candidate.fitting.size(), kVariantsConfirmed));
    const auto holds = std::ranges::find_if(candidate.fitting, [&](std::size_t i) { return holds_throughout(i); });
    if (holds == candidate.fitting.end()) continue;
    candidate.fitting = {*holds};
    confirmed.push_back(suspect_of(candidate));
    if (evidence_.wrong_count() > kWrongCellsConfirmed)
      confirmed.back().text += fmt::format(" (tested on {} of the wrong cells)", count_text(kWrongCellsConfirmed));
  }
  return confirmed;
}

}  // namespace tile_verify::diagnosis
