#include "walk/walk.hpp"

#include <fmt/format.h>

#include "diagnose/words.hpp"
#include "model/box.hpp"
#include "model/text.hpp"
#include "support/text.hpp"
#include "walk/walk_causes.hpp"

namespace tile_verify::diagnosis {
namespace {

// A visit, and which of its worker's it is.
struct Step {
  const Visit* visit = nullptr;
  Index number = 0;
};

using StepSpan = std::span<const Step>;

// By tile; those of one tile stay in the trace's order.
std::vector<Step> steps_by_tile(std::span<const Visit> visits) {
  std::vector<Step> steps;
  steps.reserve(visits.size());
  for (const Visit& visit : visits)
    steps.push_back(
        {&visit, !steps.empty() && steps.back().visit->worker == visit.worker ? steps.back().number + 1 : 0});
  std::ranges::stable_sort(steps, {}, [](const Step& step) -> const Coords& { return step.visit->leaf; });
  return steps;
}

StepSpan take_tile(StepSpan& steps, const Coords& tile) {
  const auto end = std::ranges::find_if(steps, [&](const Step& step) { return step.visit->leaf != tile; });
  const StepSpan taken(steps.begin(), end);
  steps = steps.subspan(taken.size());
  return taken;
}

enum class Mishap : std::uint8_t { Missed, Repeated, Extra, Moved, Reordered };
constexpr auto kMishapLabels = std::to_array<const char*>({"missed", "repeated", "extra", "moved", "reordered"});

std::optional<Mishap> mishap_of(StepSpan expected, StepSpan actual) {
  if (expected.empty()) return Mishap::Extra;
  if (actual.size() != expected.size()) return actual.size() < expected.size() ? Mishap::Missed : Mishap::Repeated;
  const auto worker = [](const Step& step) { return step.visit->worker; };
  if (!std::ranges::equal(expected, actual, {}, worker, worker)) return Mishap::Moved;
  if (!std::ranges::equal(expected, actual, {}, &Step::number, &Step::number)) return Mishap::Reordered;
  return std::nullopt;
}

std::string takers_text(const Case& c, StepSpan steps) {
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string> names;
  for (const Step& step : steps.first(std::min(steps.size(), kMostNamed)))
    names.push_back(fmt::format("{} at step {}", worker_name(c, step.visit->worker), step.number));
  if (steps.size() > kMostNamed) names.push_back(count_text(std::ssize(steps) - Index{kMostNamed}) + " more");
  return steps.empty() ? "nobody" : joined(names, " and ");
}

std::string mishap_text(const Case& c, const Coords& tile, StepSpan expected, StepSpan actual) {
  const std::string taken =
      fmt::format("the tile at ({}) was taken by {}", model::cell_text(c.space, tile), takers_text(c, actual));
  if (!expected.empty()) return fmt::format("{}; it is for {}", taken, takers_text(c, expected));
  const bool outside = !model::inside(c.space, tile) || std::ranges::min(tile.values) < 0;
  return taken + (outside ? "; it lies outside the space" : "; it is not in the walk");
}

// For each kind of mishap, its first tile and how many more there are.
std::vector<ReportLine> mishap_lines(const Case& c, std::span<const Visit> expected, std::span<const Visit> actual) {
  const std::vector<Step> all_expected = steps_by_tile(expected);
  const std::vector<Step> all_actual = steps_by_tile(actual);
  std::array<std::string, kMishapLabels.size()> first;
  std::array<Index, kMishapLabels.size()> counts{};
  for (StepSpan wanted = all_expected, got = all_actual; !wanted.empty() || !got.empty();) {
    const bool wanted_first = got.empty() || (!wanted.empty() && wanted[0].visit->leaf < got[0].visit->leaf);
    const Coords& tile = (wanted_first ? wanted : got)[0].visit->leaf;
    const StepSpan owners = take_tile(wanted, tile);
    const StepSpan takers = take_tile(got, tile);
    const std::optional<Mishap> mishap = mishap_of(owners, takers);
    if (mishap && counts[static_cast<std::size_t>(*mishap)]++ == 0)
      first[static_cast<std::size_t>(*mishap)] = mishap_text(c, tile, owners, takers);
  }
  std::vector<ReportLine> lines;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    // Any other mishap shifts the steps that follow it.
    if (counts[i] == 0 || (static_cast<Mishap>(i) == Mishap::Reordered && !lines.empty())) continue;
    lines.push_back({kMishapLabels[i],
                     first[i] + (counts[i] > 1 ? fmt::format("   (first of {})", count_text(counts[i], "tile")) : "")});
  }
  return lines;
}

}  // namespace

std::optional<Part> diagnose_walk(const Case& c, Trace actual, bool cut_short) {
  // A kernel records 32 bits of each coordinate, so one that ran off the near edge comes back as a huge number.
  for (Visit& visit : actual.visits) {
    for (Index& along : visit.leaf.values) along = static_cast<std::int32_t>(along);
  }
  const Trace expected = expected_trace(c);
  if (actual == expected) return std::nullopt;
  Part part{.lines = mishap_lines(c, expected.visits, actual.visits)};
  if (actual.launch != expected.launch) {
    part.lines.insert(part.lines.begin(),
                      {"", fmt::format("launch   expected {}   got {}", model::launch_text(expected.launch),
                                       model::launch_text(actual.launch))});
    part.suspects = causes_of_launch(c, actual.launch);
    return part;
  }
  if (cut_short) std::erase_if(part.lines, [](const ReportLine& line) { return line.label == kMishapLabels[0]; });
  if (part.lines.empty()) return std::nullopt;
  part.lines.insert(
      part.lines.begin(),
      {"", fmt::format("walk   expected {}   got {}", count_text(std::ssize(expected.visits), "visit"),
                       count_text(std::ssize(actual.visits)) +
                           (actual.visits.size() == expected.visits.size() ? ", not the same ones" : ""))});
  part.suspects = causes_of_walk(c, expected.visits, {actual.visits, cut_short});
  return part;
}

}  // namespace tile_verify::diagnosis
