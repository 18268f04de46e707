// The walk: which worker takes each tile, and when.
#include <fmt/format.h>

#include <map>

#include "grid.hpp"
#include "html.hpp"
#include "model/box.hpp"
#include "model/text.hpp"
#include "panels.hpp"
#include "support/text.hpp"

namespace tile_verify::drawing {
namespace {

constexpr Index kMostLabelledTiles = 16;  // A side.
constexpr std::size_t kMostWorkersNamed = 8;

std::vector<Index> tiles_holding(const Tiling& tiling, const std::vector<Index>& cells) {
  std::vector<Index> tiles;
  const AxisId last = tiling.cells.last();
  const Index edge = tiling.edges[last];
  Index known_until = 0;  // The rest of a cell's row in its tile adds nothing.
  for (Index cell : cells) {
    if (cell < known_until) continue;
    const Coords x = model::cell_at(tiling.cells, cell);
    known_until = cell + std::min(edge - x[last] % edge, tiling.cells[last].extent - x[last]);
    const Index tile = tiling.tile_at(x);
    if (tiles.empty() || tiles.back() != tile) tiles.push_back(tile);
  }
  return tiles;
}

std::string all_tiles(const Views& views, const Visits& visits, const std::vector<Index>& wrong_tiles) {
  Grid grid(*views.whole);
  grid.framed = views.close;
  grid.paint([&](Box& box, Index tile) {
    const TileVisit& visit = visits.of_tile.at(tile);
    box.fill = visit.visits == 0 ? std::string(kIdleFill)
                                 : gradient_fill(static_cast<double>(visit.order) / static_cast<double>(visits.total));
  });
  grid.mark_wrong(wrong_tiles);
  const std::string bins =
      grid.view.is_binned() ? fmt::format(" A box holds {}, and shows the first.", grid.view.bin_text("tile")) : "";
  return caption("All tiles, in the order of their workers and steps." + bins + " The frame is enlarged below.") +
         svg_of(grid) +
         legend({{gradient_fill(0), "first"}, {gradient_fill(0.5), "halfway"}, {gradient_fill(1), "last"}});
}

std::string tile_tooltip(const Tiling& tiling, Index tile, const TileVisit& visit) {
  Space named = tiling.cells;
  for (Axis& axis : named.axes) axis.name = short_name(axis.name);
  const std::string place = model::cell_text(named, tiling.origin_of(tile));
  if (visit.visits == 0) return place + ": not visited";
  return fmt::format("{}: {}, step {}{}", place, model::worker_text(visit.worker), visit.step,
                     visit.visits > 1 ? fmt::format("; {} visits in all", visit.visits) : "");
}

std::string close_tiles(const Tiling& tiling, const View& view, const Visits& visits,
                        const std::vector<Index>& wrong_tiles) {
  Grid grid(view);
  std::map<Index, Worker> workers;
  bool any_shared = false;
  bool any_idle = false;
  grid.paint([&](Box& box, Index tile) {
    const TileVisit& visit = visits.of_tile.at(tile);
    const std::string label = fmt::format("{}:{}{}", visit.number, visit.step, visit.visits > 1 ? "+" : "");
    box = {visit.fill(), visit.visits > 0 ? label : "-", tile_tooltip(tiling, tile, visit), tile};
    if (visit.visits > 0) workers.emplace(visit.number, visit.worker);
    any_shared |= visit.visits > 1;
    any_idle |= visit.visits == 0;
  });
  grid.mark_wrong(wrong_tiles);

  std::vector<Key> keys;
  for (const auto& [number, worker] : workers | std::views::take(kMostWorkersNamed))
    keys.push_back({numbered_fill(number), fmt::format("{}: {}", number, model::worker_text(worker))});
  if (any_idle) keys.push_back({std::string(kIdleFill), "not visited"});
  return caption(fmt::format("Each tile reads worker:step{}.{}{}", any_shared ? ", with + if others visit it too" : "",
                             wrong_tiles.empty() ? "" : " Those with a wrong cell are framed in red.",
                             workers.size() > kMostWorkersNamed ? " Point at one for its worker." : "")) +
         svg_of(grid) + legend(keys);
}

}  // namespace

Views tile_views(const Tiling& tiling, const WrongCells& wrong) {
  return views_of(fold(tiling.tiles, tiling.edges, kMostLabelledTiles), kMostLabelledTiles,
                  tiling.tile_of(wrong.focus()));
}

std::string tile_panel(const Tiling& tiling, const Views& views, const Visits& visits, const WrongCells& wrong) {
  const std::vector<Index> wrong_tiles = tiles_holding(tiling, wrong.cells);
  return section(
      fmt::format("Walk: {}, {}", count_text(tiling.tiles.cells(), "tile"), count_text(visits.workers, "worker")),
      (views.whole ? all_tiles(views, visits, wrong_tiles) : "") +
          close_tiles(tiling, views.close, visits, wrong_tiles));
}

}  // namespace tile_verify::drawing
