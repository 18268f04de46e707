#include "model/walk.hpp"

#include <catch2/catch.hpp>

#include "model/steps.hpp"

using namespace tile_verify;
using namespace tile_verify::model;

namespace {

constexpr AxisId kRows{0}, kColumns{1};
using Grid = std::array<Index, 3>;
using Origins = std::vector<std::vector<Index>>;

// Along the first axis, for each worker that has a leaf.
Origins origins_of(Index extent, std::vector<Level> levels) {
  Origins origins;
  std::optional<Worker> current;
  for (const Visit& visit : trace_of({.space = {{{"m", extent}}}, .levels = std::move(levels)}).visits) {
    if (visit.worker != std::exchange(current, visit.worker)) origins.emplace_back();
    origins.back().push_back(visit.leaf[kRows]);
  }
  return origins;
}

Origins dealt(Index extent, const Cut& cut) { return origins_of(extent, {{.scope = Scope::Cube, .cuts = {cut}}}); }

}  // namespace

TEST_CASE("tiles are dealt in runs or in turns, and reversed afterwards") {
  CHECK(dealt(5, {.across = 2}) == Origins{{0, 1, 2}, {3, 4}});
  CHECK(dealt(5, {.across = 2, .spread = Spread::Interleaved}) == Origins{{0, 2, 4}, {1, 3}});
  CHECK(dealt(5, {.across = 2, .reversed = true}) == Origins{{4, 3, 2}, {1, 0}});
  CHECK(dealt(5, {.across = 4}) == Origins{{0, 1}, {2, 3}, {4}});
}

TEST_CASE("a route past the last tile takes the last, for every worker") {
  CHECK(dealt(5, {.tile = 2, .across = 2, .reversed = true, .routed = Index{9}}) == Origins{{4}, {4}});
}

TEST_CASE("a range stops at the walk's end") {
  CHECK(origins_of(5, {{.cuts = {{}}, .range = StepRange{3, std::numeric_limits<Index>::max()}}}) == Origins{{3, 4}});
}

TEST_CASE("a stream-K run starts inside a tile") {
  CHECK(origins_of(6, {{.scope = Scope::Cube, .cuts = {{.tile = 3}}, .shared_by = 3}, {.cuts = {{}}}}) ==
        Origins{{0, 1}, {2, 3}, {4, 5}});
}

TEST_CASE("a launch past 65,535 cubes is folded") {
  CHECK(folded_grid(65535) == Grid{65535, 1, 1});
  CHECK(folded_grid(65536) == Grid{32768, 2, 1});
  CHECK(folded_grid(65537) == Grid{65535, 2, 1});
  CHECK(folded_grid(75968) == Grid{37984, 2, 1});
  CHECK(folded_grid(131071) == Grid{65535, 3, 1});
}

TEST_CASE("a swizzle snakes down its strips, the last one narrower") {
  std::vector<std::pair<Index, Index>> path;
  path.reserve(6);
  for (Index i = 0; i < 6; ++i) path.push_back(swizzled(Order{Swizzle::Row, 2}, i, 3, 2));
  CHECK(path == std::vector<std::pair<Index, Index>>{{0, 0}, {1, 0}, {1, 1}, {0, 1}, {2, 1}, {2, 0}});
}

TEST_CASE("a subspace keeps each axis's position") {
  const Case c{
      .space = {{{"m", 6}, {"n", 4}}},
      .levels = {{.scope = Scope::Plane, .cuts = {{.axis = kColumns, .across = 2}, {.axis = kRows, .across = 3}}}}};
  AxisSet rows;
  rows.insert(kRows);
  const LevelSteps steps = steps_of(c, c.levels[0], deals_of(c)[0], {.plane = 5}, Coords{}, rows);
  REQUIRE(steps.count() == 2);
  CHECK(steps.origin_of(0, {}) == Coords{{4, 0}});
  CHECK(steps.origin_of(1, {}) == Coords{{5, 0}});
}

TEST_CASE("a stage's owner is the narrowest scope so far") {
  const Case c{.levels = {{}, {.scope = Scope::Plane}, {}, {.scope = Scope::Unit}}};
  CHECK(stage_owner(c, 0) == Scope::Cube);
  CHECK(stage_owner(c, 2) == Scope::Plane);
  CHECK(stage_owner(c, 3) == Scope::Unit);
}
