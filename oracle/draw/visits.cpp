#include "visits.hpp"

#include "html.hpp"
#include "model/box.hpp"
#include "model/walk.hpp"
#include "sheet.hpp"
#include "support/integers.hpp"

namespace tile_verify::drawing {

Tiling::Tiling(const Case& c) : cells(c.space), tiles(c.space), edges(model::leaf_edges(c)) {
  for (AxisId axis : cells.ids()) tiles[axis].extent = ceil_div(cells[axis].extent, edges[axis]);
}

Index Tiling::tile_at(const Coords& x) const {
  Index tile = 0;
  for (AxisId axis : cells.ids()) tile = tile * tiles[axis].extent + x[axis] / edges[axis];
  return tile;
}

Index Tiling::tile_of(Index cell) const { return tile_at(model::cell_at(cells, cell)); }

Coords Tiling::origin_of(Index tile) const {
  Coords origin = model::cell_at(tiles, tile);
  for (AxisId axis : cells.ids()) origin[axis] *= edges[axis];
  return origin;
}

std::string TileVisit::fill() const {
  if (visits == 0) return std::string(kIdleFill);
  return numbered_fill(number, steps > 1 ? static_cast<double>(step) / static_cast<double>(steps - 1) : 0);
}

std::optional<Visits> visits_to(const Case& c, const Tiling& tiling, const std::vector<Index>& tiles) {
  if (c.kernel || std::max(model::leaf_count(c), model::worker_count(c)) > kMostTilesWalked) return std::nullopt;
  Visits found;
  for (Index tile : tiles) found.of_tile.try_emplace(tile);

  std::optional<Worker> worker;
  Index step = 0;
  std::vector<TileVisit*> by_this_worker;
  const auto finish_worker = [&] {
    for (TileVisit* visit : by_this_worker) visit->steps = step;
    by_this_worker.clear();
    step = 0;
  };
  model::for_each_visit(c, [&](const Visit& visit) {
    if (visit.worker != worker) {
      finish_worker();
      worker = visit.worker;
      ++found.workers;
    }
    const auto shown = found.of_tile.find(tiling.tile_at(visit.leaf));
    if (shown != found.of_tile.end() && shown->second.visits++ == 0) {
      shown->second = {.visits = 1, .worker = *worker, .number = found.workers - 1, .step = step, .order = found.total};
      by_this_worker.push_back(&shown->second);
    }
    ++step;
    ++found.total;
  });
  finish_worker();
  return found;
}

}  // namespace tile_verify::drawing
