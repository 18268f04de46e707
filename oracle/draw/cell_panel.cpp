// The cells: which are read, masked, skipped or wrong.
#include <fmt/format.h>

#include "grid.hpp"
#include "html.hpp"
#include "model/box.hpp"
#include "model/window.hpp"
#include "panels.hpp"
#include "support/text.hpp"

namespace tile_verify::drawing {
namespace {

constexpr Index kMostCellsShown = 128;  // A side.

// Empty for a cell that is read and written. `visit` is null where the walk is not known.
std::string_view unread_fill(const Case& c, const Coords& x, const TileVisit* visit) {
  if ((visit != nullptr && visit->visits == 0) || !model::output_element(c, x)) return kIdleFill;
  return model::windowed_place(c, x).masked.empty() ? "" : kMaskedFill;
}

Grid cell_grid(const Case& c, const Tiling& tiling, const View& view, const std::optional<Visits>& visits,
               const WrongCells& wrong) {
  // Lines around the smallest tiles would cover them.
  const bool outlined = c.space.cells() / tiling.tiles.cells() >= 4;
  Grid grid(view);
  grid.paint([&](Box& box, Index cell) {
    const Coords x = model::cell_at(c.space, cell);
    const TileVisit* visit = visits ? &visits->of_tile.at(tiling.tile_at(x)) : nullptr;
    // The workers of sampled cells would make patterns that the walk does not have.
    const bool by_tile = !view.is_binned();
    box.region = by_tile && outlined ? tiling.tile_at(x) : 0;
    box.fill = unread_fill(c, x, visit);
    if (box.fill.empty()) box.fill = by_tile && visit != nullptr ? visit->fill() : std::string(kPlainFill);
  });
  grid.mark_wrong(wrong.cells);
  return grid;
}

}  // namespace

Views cell_views(const Space& space, const WrongCells& wrong) {
  return views_of(fold(space, kUnscaled, kMostCellsShown / 2), kMostCellsShown, wrong.focus());
}

std::string cell_panel(const Case& c, const Tiling& tiling, const Views& views, const std::optional<Visits>& visits,
                       const WrongCells& wrong) {
  std::string html;
  if (views.whole) {
    Grid grid = cell_grid(c, tiling, *views.whole, visits, wrong);
    grid.framed = views.close;
    html += caption(fmt::format("All cells. A box holds {}, and shows the first{}. The frame is enlarged below.",
                                grid.view.bin_text("cell"), wrong.cells.empty() ? "" : ", or red if any is wrong"));
    html += svg_of(grid);
  }
  html += caption(visits ? "One box a cell, in its tile's colour." : "One box a cell.");
  html += svg_of(cell_grid(c, tiling, views.close, visits, wrong));

  std::vector<Key> keys{{std::string(kMaskedFill), "masked"}, {std::string(kIdleFill), "not visited, or not stored"}};
  if (views.whole || !visits) keys.insert(keys.begin(), {std::string(kPlainFill), "read"});
  if (!wrong.cells.empty()) keys.insert(keys.begin(), {std::string(kWrongFill), "wrong"});
  return section("Cells: " + count_text(c.space.cells()), html + legend(keys));
}

}  // namespace tile_verify::drawing
