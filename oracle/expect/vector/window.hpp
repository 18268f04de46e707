// Windows and pages, resolved once for a row: the steps along the tile's axis under one coordinate of each earlier
// axis.
#pragma once

#include "vector/source.hpp"

namespace tile_verify::vectorised {

// Steps from `begin` up to `end`, as coordinates of the space.
struct StepSpan {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
};

struct WindowedRow {
  Coords a;         // Along the row's axis, that of the first step inside.
  Axes masked;      // For every step.
  StepSpan inside;  // The others are masked, unless the axis clamps.
  bool clamps = false;
  Index lowest = 0;   // Where a clamp puts the steps before those inside,
  Index highest = 0;  // and those after.
};

class Window {
 public:
  using Bounds = PerAxis<std::optional<Index>>;

  Window(const Space& space, const Sources& sources, std::span<const AxisWindow> listed, const Bounds& bounds,
         AxisId row_axis);

  // The row of so many steps from the cell `x`.
  WindowedRow row_from(const Coords& x, Index steps) const;

 private:
  struct Rule {
    AxisId axis{};
    std::optional<Index> bound;
    bool clamps = false;
    bool absolute = false;  // `origin` is an `at`.
    IndexReader origin;
    IndexReader from;
    std::optional<IndexReader> until;
  };

  AxisId row_axis_;
  std::vector<Rule> rules_;  // Only for the axes that a window or a bound can touch.
};

Window operand_window(const Case& c, const Sources& sources, AxisId row_axis);
Window output_window(const Case& c, const Sources& sources, AxisId row_axis);

class PageTable {
 public:
  PageTable(const Operand& operand, const Sources& sources);

  AxisId position() const { return paging_.position; }
  Axes axes() const { return Axes().set(place_of(paging_.sequence)).set(place_of(paging_.position)); }

  // Turns a sequence and a position into a page and a slot. Returns the slots from there to the page's end.
  Index resolve(Coords& a) const;

 private:
  const Paging& paging_;
  const Source& entries_;
  std::optional<IndexReader> row_start_;
  Index pages_;
  Index page_size_;
};

}  // namespace tile_verify::vectorised
