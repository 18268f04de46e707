#include "draw/draw.hpp"

#include <fmt/format.h>
#include <tile_verify/diagnosis.hpp>

#include "html.hpp"
#include "model/box.hpp"
#include "model/launch.hpp"
#include "model/text.hpp"
#include "panels.hpp"
#include "support/text.hpp"

namespace tile_verify {
namespace drawing {
namespace {

std::string case_summary(const Case& c, const Tiling& tiling) {
  const std::string space = "Space " + model::cell_text(c.space, c.space.extents());
  if (c.kernel) return fmt::format("{}. The kernel {} has its own walk, which is not drawn.", space, c.kernel->entry);
  return fmt::format("{}. Tiles {}. Launch {}.", space, model::cell_text(c.space, tiling.edges),
                     model::launch_text(model::launch_of(c)));
}

std::string verdict_section(const Case& c, std::span<const std::uint8_t> actual, const WrongCells& wrong) {
  if (wrong.cells.empty() && wrong.strays == 0) return section("The output is right", "");
  std::string heading = count_text(std::ssize(wrong.cells), "wrong cell");
  if (wrong.strays > 0) heading += ", and " + count_text(wrong.strays, "wrong element") + " outside every cell";
  return section(heading, lines_table(diagnose(c, {.output = Bytes(actual.begin(), actual.end())}).lines));
}

std::string run_sections(const diagnosis::Explanation& run) {
  if (run.diagnosis.lines.empty()) return section("The kernel is right on the simulator", "");
  return section("On the simulator", lines_table(run.diagnosis.lines)) + byte_panel(run.bytes);
}

std::vector<Index> tiles_in_view(const Tiling& tiling, const Views& tiles, const Views& cells) {
  std::vector<Index> shown;
  const auto add = [&](const std::optional<View>& view, bool of_cells) {
    for (Index box = 0; view && box < view->boxes(); ++box) {
      if (const auto item = view->first_item(box)) shown.push_back(of_cells ? tiling.tile_of(*item) : *item);
    }
  };
  add(tiles.close, false);
  add(tiles.whole, false);
  add(cells.close, true);
  add(cells.whole, true);
  return shown;
}

std::string panels(const Case& c, const Tiling& tiling, const WrongCells& wrong) {
  const Views tiles = tile_views(tiling, wrong);
  const Views cells = cell_views(c.space, wrong);
  const std::optional<Visits> visits = visits_to(c, tiling, tiles_in_view(tiling, tiles, cells));
  std::string causes;
  if (visits) {
    causes = tile_panel(tiling, tiles, *visits, wrong);
  } else if (!c.kernel) {
    causes = section("Walk", caption(fmt::format("Not drawn: it has over {} tiles or workers, and every cell is shown "
                                                 "as visited.",
                                                 count_text(kMostTilesWalked))));
  }
  if (c.operand.paging) causes += page_panel(c, wrong);
  return fmt::format("<main>\n{}<div>\n{}</div>\n</main>\n", cell_panel(c, tiling, cells, visits, wrong), causes);
}

}  // namespace
}  // namespace drawing

std::string draw_page(const Case& c, std::optional<std::span<const std::uint8_t>> actual, std::string_view title,
                      const diagnosis::Explanation* run) {
  using namespace drawing;
  const Tiling tiling(c);
  const WrongCells wrong = actual ? wrong_cells(c, *actual) : WrongCells{};
  std::string html = caption(case_summary(c, tiling));
  if (run != nullptr) {
    html += run_sections(*run);
  } else if (actual) {
    html += verdict_section(c, *actual, wrong);
  }
  html += panels(c, tiling, wrong);
  html += section(wrong.cells.empty() ? "How the first cell gets its value" : "How the first wrong cell gets its value",
                  lines_table(explain(c, model::cell_at(c.space, wrong.focus()))));
  return document(title, html);
}

std::string draw_run(const diagnosis::Explanation& run, std::string_view title) {
  return drawing::document(title, drawing::run_sections(run));
}

}  // namespace tile_verify
