// The parts of a page, each a section of HTML.
#pragma once

#include "diagnose/facts.hpp"
#include "sheet.hpp"
#include "visits.hpp"
#include "wrong_cells.hpp"

namespace tile_verify::drawing {

Views tile_views(const Tiling& tiling, const WrongCells& wrong);
std::string tile_panel(const Tiling& tiling, const Views& views, const Visits& visits, const WrongCells& wrong);

Views cell_views(const Space& space, const WrongCells& wrong);
std::string cell_panel(const Case& c, const Tiling& tiling, const Views& views, const std::optional<Visits>& visits,
                       const WrongCells& wrong);

// Of a paged case.
std::string page_panel(const Case& c, const WrongCells& wrong);

// Empty where there are none.
std::string byte_panel(const diagnosis::ByteUses& bytes);

}  // namespace tile_verify::drawing
