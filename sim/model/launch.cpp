#include "model/launch.hpp"

#include <algorithm>

#include "support/integers.hpp"

namespace tile_verify::model {
namespace {

Index workers_of(const Case& c, const Level& level, const Cut& cut, Index tiles) {
  if (level.scope == Scope::Walk || level.shared_by || level.launch) return 1;
  return cut.in_turns ? c.plane_width : cut.across.value_or(tiles);
}

Index spanning_cubes(const Level& level, const Deals& deals) {
  Index workers = 1;
  for (const Deal& deal : deals) {
    const Index block = deal.cut->block.value_or(1);
    workers = saturating_mul(workers, ceil_div(deal.tiles, block) * block);
  }
  return ceil_div(workers, *level.launch);
}

// (step, along) on a path that snakes down one strip and up the next. The last strip may be narrower.
std::pair<Index, Index> snake(Index i, Index steps, Index breadth, Index width) {
  const Index strip_cells = saturating_mul(steps, width);
  const Index strip = i / strip_cells;
  const Index strip_width = std::min(width, breadth - strip * width);
  const Index q = i % strip_cells / strip_width;
  const Index c = i % strip_cells % strip_width;
  return {strip % 2 == 1 ? steps - 1 - q : q, strip * width + (q % 2 == 1 ? strip_width - 1 - c : c)};
}

}  // namespace

GridDim dim_of(const Level& level, std::size_t cut) {
  if (level.scope != Scope::Cube) return GridDim::X;
  return level.cuts[cut].dim.value_or(static_cast<GridDim>(std::min<std::size_t>(cut, 2)));
}

std::vector<Deals> deals_of(const Case& c) {
  std::vector<Deals> all;
  all.reserve(c.levels.size());
  Coords edges = c.space.extents();
  for (const Level& level : c.levels) {
    Deals& deals = all.emplace_back();
    deals.reserve(level.cuts.size());
    for (const Cut& cut : level.cuts) {
      const Index tiles = ceil_div(std::exchange(edges[cut.axis], cut.tile), cut.tile);
      deals.push_back({&cut, tiles, workers_of(c, level, cut, tiles), dim_of(level, deals.size())});
    }
  }
  return all;
}

Index workers_on(const Deals& deals, GridDim dim) {
  Index workers = 1;
  for (const Deal& deal : deals) {
    if (deal.dim == dim) workers = saturating_mul(workers, deal.workers);
  }
  return workers;
}

Coords leaf_edges(const Case& c) {
  Coords edges = c.space.extents();
  for (const Level& level : c.levels) {
    for (const Cut& cut : level.cuts) edges[cut.axis] = cut.tile;
  }
  return edges;
}

std::array<Index, 3> folded_grid(Index cubes) {
  constexpr Index kMost = 65535;
  for (Index rows = ceil_div(cubes, kMost); rows <= kMost; ++rows) {
    if (cubes % rows == 0) return {cubes / rows, rows, 1};
  }
  return {kMost, ceil_div(cubes, kMost), 1};
}

LaunchShape launch_of(const Case& c) {
  LaunchShape launch{.plane_width = c.plane_width};
  const std::vector<Deals> all = deals_of(c);
  Index fillers = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Level& level = c.levels[i];
    const Deals& deals = all[i];
    if (level.launch) {
      launch.grid = folded_grid(spanning_cubes(level, deals));
      launch.planes = level.scope == Scope::Unit ? *level.launch / c.plane_width : *level.launch;
    } else if (level.shared_by) {
      launch.grid = {*level.shared_by, 1, 1};
    } else if (level.scope == Scope::Cube) {
      launch.grid = {workers_on(deals, GridDim::X), workers_on(deals, GridDim::Y), workers_on(deals, GridDim::Z)};
    } else if (level.scope == Scope::Plane) {
      launch.planes = saturating_mul(workers_on(deals, GridDim::X), level.group.value_or(1));
    }
    fillers += level.fillers.value_or(0);
  }
  launch.planes = saturating_add(launch.planes, fillers);
  return launch;
}

Scope stage_owner(const Case& c, std::size_t level) {
  Scope owner = Scope::Cube;
  for (const Level& above : std::span(c.levels).first(level + 1)) owner = std::max(owner, above.scope);
  return owner;
}

std::pair<Index, Index> swizzled(const std::optional<Order>& order, Index i, Index x_count, Index y_count) {
  if (!order || order->width == 1) return {i % x_count, i / x_count};
  if (order->swizzle == Swizzle::Col) return snake(i, x_count, y_count, order->width);
  const auto [step, along] = snake(i, y_count, x_count, order->width);
  return {along, step};
}

}  // namespace tile_verify::model
