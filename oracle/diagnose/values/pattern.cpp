#include "values/pattern.hpp"

#include <fmt/format.h>

#include <cmath>

#include "diagnose/words.hpp"
#include "hypotheses/hypothesis.hpp"
#include "model/box.hpp"
#include "model/decode.hpp"
#include "model/floats.hpp"
#include "support/text.hpp"

namespace tile_verify::diagnosis {
namespace {

constexpr Index kCellsDescribed = Index{1} << 16;
constexpr std::size_t kMostRuns = 6;

// A condition on one axis that every wrong cell meets, and how many coordinates meet it.
struct AxisPattern {
  std::string text;  // Empty where all do.
  Index coordinates = 0;
};

std::vector<Index> marked(const std::vector<bool>& marks) {
  std::vector<Index> rising;
  for (std::size_t i = 0; i < marks.size(); ++i) {
    if (marks[i]) rising.push_back(static_cast<Index>(i));
  }
  return rising;
}

Index runs_in(std::span<const Index> rising) {
  Index runs = 1;
  for (std::size_t i = 1; i < rising.size(); ++i) runs += rising[i] != rising[i - 1] + 1 ? 1 : 0;
  return runs;
}

AxisPattern periodic_pattern(const Axis& axis, std::span<const Index> wrong, Index period) {
  std::vector<bool> marks(static_cast<std::size_t>(period));
  for (Index x : wrong) marks[static_cast<std::size_t>(x % period)] = true;
  const std::vector<Index> residues = marked(marks);
  const Index in_last = std::ranges::lower_bound(residues, axis.extent % period) - residues.begin();
  if (runs_in(residues) > 4) return {"", axis.extent};
  return {fmt::format("{} % {} {} {}", axis.name, period, residues.size() == 1 ? "=" : "in", ranges_text(residues)),
          axis.extent / period * std::ssize(residues) + in_last};
}

// A few runs that hold the wrong coordinates: those between two that lie close are taken in.
AxisPattern hull_pattern(const Axis& axis, std::span<const Index> wrong) {
  const auto runs_within = [&](Index gap) {
    std::vector<std::pair<Index, Index>> runs;
    for (Index x : wrong) {
      if (runs.empty() || x - runs.back().second > gap) runs.emplace_back(x, x);
      runs.back().second = x;
      if (runs.size() > kMostRuns) break;
    }
    return runs;
  };
  Index gap = 1;
  while (runs_within(gap).size() > kMostRuns) gap *= 2;
  std::vector<std::string> texts;
  Index coordinates = 0;
  for (const auto& [first, last] : runs_within(gap == 1 ? 1 : 2 * gap)) {
    texts.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    coordinates += last - first + 1;
  }
  if (gap > 1 && coordinates * 8 > axis.extent * 7) return {"", axis.extent};
  return {fmt::format("{} in {}", axis.name, joined(texts, ", ")), coordinates};
}

AxisPattern axis_pattern(const Case& c, AxisId id, std::span<const Index> wrong) {
  const Axis& axis = c.space[id];
  if (std::ssize(wrong) == axis.extent) return {"", axis.extent};
  if (wrong.size() == 1) return {fmt::format("{}={}", axis.name, wrong[0]), 1};
  if (runs_in(wrong) < 2) return hull_pattern(axis, wrong);
  std::vector<Index> periods = tile_edges(c, id);
  if (c.operand.paging && id == c.operand.paging->position) periods.push_back(model::pool_of(c.operand).page_size);
  std::ranges::sort(periods);
  for (Index period : periods) {
    if (period * 2 > axis.extent) break;
    AxisPattern periodic = periodic_pattern(axis, wrong, period);
    // A few cells of a wrong tile hold the right bits by chance.
    if (periodic.coordinates < axis.extent && periodic.coordinates * 7 <= std::ssize(wrong) * 8) return periodic;
  }
  return hull_pattern(axis, wrong);
}

std::string places_text(const Case& c, std::span<const Index> wrong_cells) {
  PerAxis<std::vector<bool>> marks;
  for (AxisId axis : c.space.ids()) marks[axis].resize(static_cast<std::size_t>(c.space[axis].extent));
  const AxisId last = c.space.last();
  const Index row_cells = c.space[last].extent;
  Index row_start = -row_cells;
  for (Index cell : wrong_cells) {
    if (cell - row_start >= row_cells) {
      const Coords x = model::cell_at(c.space, cell);
      for (AxisId axis : c.space.ids()) marks[axis][static_cast<std::size_t>(x[axis])] = true;
      row_start = cell - x[last];
    }
    marks[last][static_cast<std::size_t>(cell - row_start)] = true;
  }
  std::vector<std::string> conditions;
  Index cells = 1;
  for (AxisId axis : c.space.ids()) {
    AxisPattern pattern = axis_pattern(c, axis, marked(marks[axis]));
    cells *= pattern.coordinates;
    if (!pattern.text.empty()) conditions.push_back(std::move(pattern.text));
  }
  const bool whole = cells == std::ssize(wrong_cells);
  if (conditions.empty()) return whole ? "every cell" : "spread along every axis";
  if (whole) return "every cell with " + joined(conditions, " and ");
  return fmt::format("{} of the {} with {}", count_text(std::ssize(wrong_cells)), count_text(cells, "cell"),
                     joined(conditions, " and "));
}

// "2 or 5", where many cells share so few keys. Empty otherwise, or where a cell is masked or has no key.
std::string shared_keys(const Case& c, std::span<const Sample> wrong,
                        const std::function<std::string(const Coords&, const Place&)>& key_of) {
  constexpr std::size_t kMostKeys = 3;
  std::vector<std::string> keys;
  for (const Sample& sample : wrong) {
    if (!sample.cell) return "";
    const Place place = model::operand_place(c, *sample.cell);
    std::string key = place.masked.empty() ? key_of(*sample.cell, place) : "";
    if (key.empty()) return "";
    if (std::ranges::count(keys, key) == 0) keys.push_back(std::move(key));
    if (keys.size() > kMostKeys) return "";
  }
  return wrong.size() >= 4 * keys.size() ? joined(keys, " or ") : "";
}

std::vector<std::string> sources_of(const Case& c, std::span<const Sample> wrong) {
  std::vector<std::string> sources;
  const auto add = [&](std::string_view words, const std::function<std::string(const Coords&, const Place&)>& key_of) {
    if (const std::string keys = shared_keys(c, wrong, key_of); !keys.empty())
      sources.push_back(fmt::format("{} {}", words, keys));
  };
  if (const auto& paging = c.operand.paging)
    add("belong to page", [&](const Coords&, const Place& place) { return std::to_string(place.a[paging->sequence]); });
  add("have code", [&](const Coords&, const Place& place) {
    return hex_text(model::code_of(c, c.operand.values, place), bits_of(c.operand.values.codes.type));
  });
  const Encoded* scale = c.operand.values.scales.empty() ? nullptr : side_tensor(c.operand.values.scales[0]);
  if (scale != nullptr && bits_of(scale->codes.type) <= 8)
    add("have scale code",
        [&](const Coords&, const Place& place) { return hex_text(model::code_of(c, *scale, place), 8); });
  return sources;
}

std::vector<std::string> traits_of(const Case& c, std::span<const Sample> wrong) {
  const auto all = [&](auto test) { return std::ranges::all_of(wrong, test); };
  const auto value = [&](std::uint32_t bits) { return model::output_value(c.output.type, bits); };
  std::vector<std::string> traits = sources_of(c, wrong);
  if (all([&](const Sample& s) { return s.cell && !model::windowed_place(c, *s.cell).masked.empty(); }))
    traits.emplace_back("are masked");
  if (all([&](const Sample& s) { return same_bits(c, s.actual, wrong[0].actual); })) {
    traits.push_back("hold " + element_text(c, wrong[0].actual));
  } else if (c.output.type == OutputType::Code) {
    return traits;
  } else if (all([&](const Sample& s) { return value(s.actual) == -value(s.expected); })) {
    traits.emplace_back("differ only in sign");
  } else if (all([](const Sample& s) { return std::abs(Index{s.actual} - Index{s.expected}) == 1; })) {
    traits.emplace_back("are off by one unit in the last place");
  }
  return traits;
}

}  // namespace

std::string pattern_text(const Evidence& evidence) {
  const Case& c = evidence.of();
  std::vector<std::string> parts;
  if (!evidence.wrong_cells().empty()) parts.push_back(places_text(c, evidence.wrong_cells()));
  if (!evidence.stray_elements().empty())
    parts.push_back(fmt::format("elements that no cell lands on: {}", ranges_text(evidence.stray_elements())));
  const std::vector<std::string> traits = traits_of(c, evidence.wrong_samples(kCellsDescribed));
  const std::string who = evidence.wrong_count() > kCellsDescribed ? "all that were sampled " : "all ";
  if (!traits.empty()) parts.push_back(who + joined(traits, " and "));
  return joined(parts, "; ");
}

}  // namespace tile_verify::diagnosis
