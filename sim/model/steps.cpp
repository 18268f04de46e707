#include "model/steps.hpp"

#include <utility>

#include "model/tensor.hpp"
#include "support/integers.hpp"

namespace tile_verify::model {
namespace {

// Removes the fastest digit of a mixed-radix number. Most radices are 1, and division is most of a walk's time.
Index take_digit(Index& number, Index radix) { return radix == 1 ? 0 : std::exchange(number, number / radix) % radix; }

Index id_of(const Level& level, const Deals& deals, const Worker& worker, GridDim dim) {
  if (level.scope == Scope::Plane) return worker.plane / level.group.value_or(1);
  if (level.scope == Scope::Unit) return worker.unit;
  if (!level.order || dim == GridDim::Z) return worker.cube[static_cast<std::size_t>(dim)];
  const Index x_count = workers_on(deals, GridDim::X);
  const auto [x, y] =
      swizzled(level.order, worker.cube[0] + worker.cube[1] * x_count, x_count, workers_on(deals, GridDim::Y));
  return dim == GridDim::X ? x : y;
}

// Axes that share an id are its digits, in the space's order.
Index position_of(const Level& level, const Deals& deals, const Deal& deal, const Worker& worker) {
  if (deal.workers == 1) return 0;
  Index later = 1;
  for (const Deal& other : deals) {
    if (other.dim == deal.dim && other.cut->axis > deal.cut->axis) later *= other.workers;
  }
  return id_of(level, deals, worker, deal.dim) / later % deal.workers;
}

Run dealt_run(const Deal& deal, Index position) {
  if (deal.workers == 1) return {0, 1, deal.tiles};
  if (deal.cut->in_turns || deal.cut->spread == Spread::Interleaved) {
    return {position, deal.workers, ceil_div(std::max<Index>(deal.tiles - position, 0), deal.workers)};
  }
  const Index length = ceil_div(deal.tiles, deal.workers);
  return {position * length, 1, std::clamp<Index>(deal.tiles - position * length, 0, length)};
}

Run reversed_run(const Run& run, Index tiles) { return {tiles - 1 - run.first, -run.stride, run.count}; }

Run routed_run(Index route, Index tiles) { return {route >= 0 && route < tiles ? route : tiles - 1, 1, 1}; }

Index block_of(const Deal& deal) { return deal.cut->block.value_or(1); }

Index blocks_along(const Deal& deal) { return ceil_div(deal.tiles, block_of(deal)); }

// The coordinates of block k, in the level's order.
std::array<Index, kMaxAxes> block_at(const Level& level, const Deals& deals, Index k) {
  std::array<Index, kMaxAxes> at{k};
  if (deals.size() == 1) return at;
  const Index first_two = blocks_along(deals[0]) * blocks_along(deals[1]);
  std::tie(at[0], at[1]) = swizzled(level.order, k % first_two, blocks_along(deals[0]), blocks_along(deals[1]));
  k /= first_two;
  for (std::size_t i = 2; i < deals.size(); ++i) {
    at[i] = k % blocks_along(deals[i]);
    k /= blocks_along(deals[i]);
  }
  return at;
}

}  // namespace

Index LevelSteps::count() const {
  Index count = 1;
  for (const Run& run : runs.values) count *= run.count;
  return count;
}

Coords LevelSteps::origin_of(Index i, Coords origin) const {
  for (std::size_t axis = kMaxAxes; axis-- > 0;) {
    const Run& run = runs.values[axis];
    if (run.tile == 0) continue;
    origin.values[axis] += (run.first + take_digit(i, run.count) * run.stride) * run.tile;
  }
  return origin;
}

LevelSteps steps_of(const Case& c, const Level& level, const Deals& deals, const Worker& worker, const Coords& origin,
                    AxisSet subspace) {
  LevelSteps steps;
  for (const Deal& deal : deals) {
    const Cut& cut = *deal.cut;
    if (!subspace.contains(cut.axis)) continue;
    Run& run = steps.runs[cut.axis];
    if (cut.routed) {
      run = routed_run(integer_at(c, *cut.routed, origin), deal.tiles);
    } else {
      run = dealt_run(deal, position_of(level, deals, deal, worker));
      if (cut.reversed) run = reversed_run(run, deal.tiles);
    }
    run.tile = cut.tile;
  }
  return steps;
}

std::optional<Coords> spanning_tile(const Level& level, const Deals& deals, const LaunchShape& launch,
                                    const Worker& worker) {
  Index blocks = 1;
  Index block_tiles = 1;
  for (const Deal& deal : deals) {
    blocks *= blocks_along(deal);
    block_tiles *= block_of(deal);
  }
  const Index in_cube = level.scope == Scope::Unit ? worker.plane * launch.plane_width + worker.unit : worker.plane;
  const Index flat = (worker.cube[0] + worker.cube[1] * launch.grid[0]) * *level.launch + in_cube;
  if (flat / block_tiles >= blocks) return std::nullopt;

  const std::array<Index, kMaxAxes> at = block_at(level, deals, flat / block_tiles);
  Index in_block = flat % block_tiles;
  Coords origin;
  for (std::size_t i = deals.size(); i-- > 0;) {
    const Deal& deal = deals[i];
    const Index tile = at[i] * block_of(deal) + in_block % block_of(deal);
    in_block /= block_of(deal);
    if (tile >= deal.tiles) return std::nullopt;
    origin[deal.cut->axis] = (deal.cut->reversed ? deal.tiles - 1 - tile : tile) * deal.cut->tile;
  }
  return origin;
}

}  // namespace tile_verify::model
