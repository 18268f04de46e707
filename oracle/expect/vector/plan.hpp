// All that is worked out once for a valid case. Threads share it.
#pragma once

#include "vector/program.hpp"
#include "vector/window.hpp"

namespace tile_verify::vectorised {

struct Plan {
  explicit Plan(const Case& planned)
      : c(planned),
        sources(c),
        layouts(c),
        output(output_layout(c)),
        tile(tile_of(c, layouts.all(), output)),
        program(program_of(c, sources, layouts, tile, kernels)),
        window(operand_window(c, sources, tile.axis)) {
    if (c.operand.paging) pages.emplace(c.operand, sources);
  }
  Plan(const Plan&) = delete;  // Its parts point at each other.

  const Case& c;
  const Kernels& kernels = best_kernels();
  Sources sources;
  ValueLayouts layouts;
  DigitLayout output;
  Tile tile;
  Program program;
  Window window;
  std::optional<PageTable> pages;
};

}  // namespace tile_verify::vectorised
