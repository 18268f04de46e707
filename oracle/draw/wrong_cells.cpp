#include "wrong_cells.hpp"

#include <tile_verify/oracle.hpp>

#include "expect/compare.hpp"
#include "model/window.hpp"

namespace tile_verify::drawing {

WrongCells wrong_cells(const Case& c, std::span<const std::uint8_t> actual) {
  std::vector<Index> elements = wrong_elements(c, expected_output(c), actual);
  if (!c.output.layout || elements.empty()) return {.cells = std::move(elements)};

  std::vector<bool> is_wrong(static_cast<std::size_t>(output_elements(c)));
  for (Index element : elements) is_wrong[static_cast<std::size_t>(element)] = true;
  WrongCells wrong;
  model::for_each_cell(c.space, [&](const Coords& x) {
    const std::optional<Index> element = model::output_element(c, x);
    if (element && is_wrong[static_cast<std::size_t>(*element)])
      wrong.cells.push_back(model::row_major_index(c.space, x));
  });
  wrong.strays = std::ssize(elements) - std::ssize(wrong.cells);
  return wrong;
}

}  // namespace tile_verify::drawing
