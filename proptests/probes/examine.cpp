// Makes a consumer's failure small, and tries the probes that can name its cause.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "consumer_file.hpp"
#include "consumers/inputs.hpp"
#include "families/member_shrinker.hpp"
#include "probes/consumers.hpp"

namespace tile_verify::probes {
namespace {

// Of all the cases that are tried. A failure that needs a long row is not worth thousands of such runs.
constexpr Index kCellsToShrink = Index{1} << 25;
constexpr Index kOtherShapes = 24;
constexpr Index kEvidentColumns = 8;

struct Finding {
  ProbeDraw draw;
  Probe probe;
  Failure failure;
  Diagnosis diagnosis;
};

Finding finding_in(const ProbeCase& specimen, const Failure& failure, const Observed& observed) {
  return {specimen.draw(), specimen.probe(), failure, specimen.explain(observed)};
}

// The length of a row of the output, as far as it helps a diagnosis.
Index evidence_in(const Finding& finding) {
  return std::min(consumer::output_space(finding.probe.consumer_case()).axes.back().extent, kEvidentColumns);
}

class Examiner {
 public:
  Examiner(const ConsumerFamily& family, const Runner& runner, Finding first, const Interrupted& interrupted)
      : family_(family), runner_(runner), interrupted_(interrupted), best_(std::move(first)) {}

  Finding run() && {
    if (family_.is_one_case()) return std::move(best_);
    try_other_probes();
    if (can_probe()) widen();
    shrink();
    // A small case is cheap, and may be explained where a large one was not.
    const bool probed = try_other_probes();
    if ((can_probe() && isolate_term()) || probed) shrink();
    return std::move(best_);
  }

 private:
  bool can_probe() const { return family_.has_probes() && best_.failure.kind == FailureKind::Values; }
  bool has_cause() const { return !best_.diagnosis.cause.empty(); }

  // None unless it fails in the same way.
  std::optional<Finding> attempt(const ProbeDraw& draw) const {
    if (interrupted_()) return std::nullopt;
    std::optional<ProbeCase> specimen;
    try {
      specimen.emplace(family_, draw);
    } catch (const Refused&) {
      return std::nullopt;  // Not a case, so not a smaller failure.
    }
    const std::optional<Observed> observed = same_failure_of(*specimen, best_.failure, runner_);
    return observed ? std::optional(finding_in(*specimen, best_.failure, *observed)) : std::nullopt;
  }

  // Takes the first that names a cause, short of the kind that already does. Returns whether it took any.
  bool try_other_probes() {
    if (!can_probe()) return false;
    bool taken = false;
    bool plain_scores_fail = false;  // Then far ones are not to blame, whatever their output looks like.
    for (const Recipe& recipe : family_.recipes()) {
      if (has_cause() && recipe.kind >= best_.draw.recipe.kind) break;
      if (recipe.kind == ProbeKind::FarScores && (plain_scores_fail || best_.draw.recipe.kind < recipe.kind)) continue;
      std::optional<Finding> found = attempt({best_.draw.member, recipe});
      if (!found) continue;
      plain_scores_fail |= recipe.kind < ProbeKind::FarScores;
      const bool is_plainer = plain_scores_fail && best_.draw.recipe.kind == ProbeKind::FarScores;
      if (found->diagnosis.cause.empty() && !is_plainer) continue;
      best_ = std::move(*found);
      taken = true;
    }
    return taken;
  }

  // The first shape to fail may have rows too short to tell one cause from another.
  void widen() {
    const std::uint64_t seed = best_.draw.member.draw.filling.seed;
    for (Index i = 0; i < kOtherShapes && !has_cause() && evidence_in(best_) < kEvidentColumns; ++i) {
      const ProbeDraw draw = family_.draw(seed, i);
      std::optional<Finding> found = can_afford(draw.member) ? attempt(draw) : std::nullopt;
      if (!found || evidence_in(*found) <= evidence_in(best_)) continue;
      best_ = std::move(*found);
      try_other_probes();
    }
  }

  // A matmul is linear, so if x fails, a half of it does. Returns whether any could be left out.
  bool isolate_term() {
    const auto* matmul = std::get_if<Matmul>(&best_.probe.consumer_case().operation);
    if (matmul == nullptr || has_cause() || best_.draw.recipe.kind != ProbeKind::SmallIntegers) return false;
    const Index k = consumer::MatmulShape(*matmul).k;
    ProbeDraw draw = best_.draw;
    Index first = 0;
    Index end = k;
    while (end - first > 1 && !has_cause()) {
      const Index middle = std::midpoint(first, end);
      std::optional<Finding> found;
      for (const auto& half : {std::pair(first, middle), std::pair(middle, end)}) {
        if (found) break;
        std::tie(draw.recipe.first_k, draw.recipe.end_k) = half;
        found = attempt(draw);
      }
      if (!found) break;
      best_ = std::move(*found);
      first = draw.recipe.first_k;
      end = draw.recipe.end_k;
    }
    return end - first < k;
  }

  bool can_afford(const family::Member& member) {
    cells_left_ -= member.made.space.cells();
    return cells_left_ >= 0;
  }

  // A cause is kept once it is known: the smallest failure of all is often too small to tell two causes apart.
  void shrink() {
    family::shrink_member(family_.variables(), best_.draw.member, [&](const family::Member& member) {
      if (!can_afford(member)) return false;
      std::optional<Finding> found = attempt({member, best_.draw.recipe});
      if (!found || (has_cause() && found->diagnosis.cause != best_.diagnosis.cause)) return false;
      if (can_probe() && found->diagnosis.cause.empty() && evidence_in(*found) < evidence_in(best_)) return false;
      best_ = std::move(*found);
      return true;
    });
  }

  const ConsumerFamily& family_;
  const Runner& runner_;
  const Interrupted& interrupted_;
  Finding best_;
  Index cells_left_ = std::max(kCellsToShrink, 16 * best_.draw.member.made.space.cells());
};

std::string_view summary_of(ProbeKind kind) {
  static constexpr auto kSummaries = words::list(
      "q is 0, and each V names its position", "each query picks out one key, so the output is that token's V",
      "each query weighs two keys, whose scores are close", "each query picks out one key, among scores far from 0",
      "x and w are small multiples of a power of two", "each row of x has a single 1, so the output is a column of w",
      "ordinary random inputs");
  return kSummaries[static_cast<std::size_t>(kind)];
}

}  // namespace

FailureReport Consumers::examine(const Failed& failed, const Runner& runner, const Interrupted& interrupted) const {
  Finding first = finding_in(dynamic_cast<const ProbeCase&>(*failed.specimen), failed.failure, failed.observed);
  Finding found = Examiner(family_, runner, std::move(first), interrupted).run();
  const ProbeCase smallest(family_, found.draw);
  const Backend* backend = interrupted() ? nullptr : runner.backend();
  if (const auto observed = backend != nullptr ? same_failure_of(smallest, found.failure, runner) : std::nullopt)
    found.diagnosis = smallest.explain_on(*backend, *observed).diagnosis;
  FailureReport report{.cells = found.draw.member.made.space.cells(), .diagnosis = std::move(found.diagnosis)};
  if (family_.is_one_case()) return report;

  std::vector<ReportLine>& lines = report.diagnosis.lines;
  const ProbeKind kind = found.draw.recipe.kind;
  if (family_.has_probes() && !Node(family_.variables().document()).has("merge"))
    lines.insert(lines.begin(), {"probe", fmt::format("{}: {}", kProbeNames[std::size_t(kind)], summary_of(kind))});
  if (!found.draw.member.variables.empty()) lines.insert(lines.begin(), {"with", found.draw.member.variables});
  report.save = [probe = std::move(found.probe)](const std::filesystem::path& file) { save_probe(probe, file); };
  return report;
}

}  // namespace tile_verify::probes
