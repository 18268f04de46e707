#include "walk/walk_causes.hpp"

#include <fmt/format.h>

#include "model/steps.hpp"
#include "support/integers.hpp"
#include "support/text.hpp"

namespace tile_verify::diagnosis {
namespace {

constexpr Index kMostCubesInARow = 65535;

// Whether the grid is that of the case without the ragged last tile of some of the cube level's cuts.
bool drops_ragged_tiles(const Case& c, const std::array<Index, 3>& grid) {
  const auto level = std::ranges::find(c.levels, Scope::Cube, &Level::scope);
  if (level == c.levels.end() || level->shared_by) return false;
  Coords box = c.space.extents();
  for (const Level& outer : std::span(c.levels.begin(), level)) {
    for (const Cut& cut : outer.cuts) box[cut.axis] = cut.tile;
  }
  for (unsigned dropped = 1; dropped < 1U << level->cuts.size(); ++dropped) {
    std::array<Index, 3> rounded{1, 1, 1};
    for (std::size_t i = 0; i < level->cuts.size(); ++i) {
      const Cut& cut = level->cuts[i];
      const Index tiles = (dropped >> i & 1) != 0 ? box[cut.axis] / cut.tile : ceil_div(box[cut.axis], cut.tile);
      rounded[static_cast<std::size_t>(model::dim_of(*level, i))] *= cut.across.value_or(tiles);
    }
    if (rounded == grid) return true;
  }
  return false;
}

Suspects causes_of_spanning_grid(const Case& c, const std::array<Index, 3>& grid) {
  Index workers = 1;
  const std::vector<model::Deals> deals = model::deals_of(c);
  for (const model::Deal& deal : deals[0]) {
    const Index block = deal.cut->block.value_or(1);
    workers *= ceil_div(deal.tiles, block) * block;
  }
  const Index in_cube = *c.levels[0].launch;
  const Index cubes = ceil_div(workers, in_cube);
  Suspects found;
  if (workers >= in_cube && grid == model::folded_grid(workers / in_cube))
    found.push_back({Cause::GridRoundedDown, "the count of cubes was rounded down, so the last workers have none"});
  if (cubes <= kMostCubesInARow) return found;
  const std::string needed = count_text(cubes, "cube");
  if (grid == std::array<Index, 3>{cubes, 1, 1})
    found.push_back({Cause::GridFold, fmt::format("the {} were not folded into rows of at most 65,535", needed)});
  if (grid == std::array<Index, 3>{kMostCubesInARow, cubes / kMostCubesInARow, 1})
    found.push_back({Cause::GridFold, fmt::format("folding {} into rows of 65,535 dropped the last {}", needed,
                                                  count_text(cubes % kMostCubesInARow))});
  return found;
}

struct WalkHypothesis {
  Cause cause{};
  std::string_view reason;
  Slip slip = Slip::None;
  void (*edit)(Level&) = nullptr;  // Applied to every level.
};

template <class Change>
void change_cuts(Level& level, Change change) {
  std::ranges::for_each(level.cuts, change);
}

const auto kWalkHypotheses = std::to_array<WalkHypothesis>({
    {Cause::Swizzle, "the swizzle's ragged last strip was walked as a whole one", Slip::WholeStrips},
    {Cause::Swizzle, "the swizzle's ragged last strip was walked as a whole one", Slip::WholeNarrowStrips},
    {Cause::Swizzle, "the swizzle's strips were walked straight, without snaking", Slip::StraightStrips},
    {Cause::Swizzle, "the swizzle was not applied", Slip::None, [](Level& level) { level.order.reset(); }},
    {Cause::Swizzle, "the swizzle's rows and columns were exchanged", Slip::None,
     [](Level& level) {
       if (level.order) level.order->swizzle = level.order->swizzle == Swizzle::Row ? Swizzle::Col : Swizzle::Row;
     }},
    {Cause::UnclampedRun, "every contiguous run has the full length: none was clamped to the last tile",
     Slip::UnclampedRun},
    {Cause::ShareRoundedDown, "an interleaved worker's count of tiles was rounded down", Slip::CountRoundedDown},
    {Cause::ShareRoundedDown, "the length of a contiguous run was rounded down", Slip::RunRoundedDown},
    {Cause::ShareRoundedDown, "the length of a stream-K run was rounded down", Slip::ShareRoundedDown},
    {Cause::Spread, "interleaved tiles were dealt in contiguous runs", Slip::None,
     [](Level& level) { change_cuts(level, [](Cut& cut) { cut.spread.reset(); }); }},
    {Cause::Spread, "contiguous tiles were dealt interleaved", Slip::None,
     [](Level& level) { change_cuts(level, [](Cut& cut) { cut.spread = Spread::Interleaved; }); }},
    {Cause::DigitOrder, "a worker's id was split over the axes in the level's order, not the space's",
     Slip::IdInLevelOrder},
    {Cause::DigitOrder, "a step's number was split over the axes in the level's order, not the space's",
     Slip::StepsInLevelOrder},
    {Cause::DigitOrder, "the axes that are dealt were taken in the level's order, not the space's",
     Slip::DealsInLevelOrder},
    {Cause::Reversal, "`reversed` turned each worker's own run round, not the axis", Slip::OwnRunBackwards},
    {Cause::Reversal, "`reversed` was not applied", Slip::None,
     [](Level& level) { change_cuts(level, [](Cut& cut) { cut.reversed = false; }); }},
    {Cause::UnclampedRoute, "a route past the last tile was not clamped to it", Slip::RouteUnclamped},
    {Cause::UnclampedRoute, "a route outside the tiles was used as it is", Slip::RouteUnchecked},
    {Cause::UnclampedRoute, "a negative route took the first tile, not the last", Slip::RouteToFirstTile},
    {Cause::StreamKStart, "a stream-K run started its first tile at step 0, not where the run before ended",
     Slip::ShareFromStepZero},
    {Cause::StreamKStart, "a stream-K run started its first tile at step 0, not where the run before ended",
     Slip::ShareShiftedToZero},
    {Cause::StepRange, "the level's `range` was not applied", Slip::None, [](Level& level) { level.range.reset(); }},
    {Cause::StepRange, "the level's `range` was counted from step 0", Slip::None,
     [](Level& level) {
       if (level.range) level.range->base = 0;
     }},
    {Cause::StepRange, "the count of the level's `range` was taken as its end", Slip::None,
     [](Level& level) {
       if (level.range) level.range->count = std::max<Index>(level.range->count - level.range->base, 0);
     }},
});

bool only_spare_workers_differ(const Case& c, const Recorded& actual) {
  std::vector<Visit> others;
  std::ranges::copy_if(actual.visits, std::back_inserter(others),
                       [&](const Visit& visit) { return !is_spare(c, visit.worker); });
  return others.size() < actual.visits.size() && walks_as(c, c.levels, Slip::None, {others, actual.cut_short});
}

bool only_order_differs(std::span<const Visit> expected, std::span<const Visit> actual) {
  const auto sorted = [](std::span<const Visit> visits) {
    std::vector<Visit> all(visits.begin(), visits.end());
    std::ranges::sort(all, [](const Visit& a, const Visit& b) {
      return a.worker == b.worker ? a.leaf < b.leaf : comes_before(a.worker, b.worker);
    });
    return all;
  };
  return expected.size() == actual.size() && sorted(expected) == sorted(actual);
}

}  // namespace

bool is_spare(const Case& c, const Worker& worker) {
  return !c.levels.empty() && c.levels[0].launch &&
         !model::spanning_tile(c.levels[0], model::deals_of(c)[0], model::launch_of(c), worker);
}

Suspects causes_of_launch(const Case& c, const LaunchShape& actual) {
  const LaunchShape expected = model::launch_of(c);
  if (actual.planes != expected.planes || actual.plane_width != expected.plane_width || c.levels.empty()) return {};
  if (c.levels[0].launch) return causes_of_spanning_grid(c, actual.grid);
  if (!drops_ragged_tiles(c, actual.grid)) return {};
  return {{Cause::GridRoundedDown, "the count of tiles was rounded down, so no cube takes the ragged last one"}};
}

Suspects causes_of_walk(const Case& c, std::span<const Visit> expected, const Recorded& actual) {
  Suspects fitting;
  for (const WalkHypothesis& hypothesis : kWalkHypotheses) {
    std::vector<Level> levels = c.levels;
    if (hypothesis.edit != nullptr) std::ranges::for_each(levels, hypothesis.edit);
    if (walks_as(c, std::move(levels), hypothesis.slip, actual))
      fitting.push_back({hypothesis.cause, std::string(hypothesis.reason)});
  }
  if (!fitting.empty()) return fitting;
  if (only_spare_workers_differ(c, actual))
    return {{Cause::SpareWorker,
             "spare workers, which the launch has no tile for, were not masked; the others walk as they should"}};
  if (only_order_differs(expected, actual.visits))
    return {{Cause::StepOrder, "each worker visits its own tiles, in another order"}};
  return {};
}

}  // namespace tile_verify::diagnosis
