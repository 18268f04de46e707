// A case under construction, and the steps that build it. Each keeps the case valid by construction.
#pragma once

#include "generator/generate.hpp"
#include "support/integers.hpp"

namespace tile_verify::generator {

struct PagedAxes {
  AxisId sequence{};
  AxisId position{};
  Index page_size = 1;
};

struct Draft {
  Choices& choose;
  const Constraints& constraints;
  Case c;
  std::optional<PagedAxes> paged;
  bool unmasked = false;  // No cell may be masked, so that the read can be proved.
  Coords bounds;          // The operand's, as a window sees them.
  Coords far;             // Where each axis's window starts, if that is near 2^31 or 2^32.
};

// In this order.
void draw_space(Draft& draft);
void draw_levels(Draft& draft);
void draw_operand(Draft& draft);
void draw_decoding(Draft& draft);
void draw_window(Draft& draft);
void draw_output(Draft& draft);
void poison_unused_memory(Draft& draft);

// A multiple of `unit` from 0 to `most`, often one off.
inline Index near_multiple(Choices& choose, Index unit, Index most) {
  const Index multiple = unit * choose.between(0, most / unit);
  return multiple + choose.one_of<Index>({0, 0, -1, 1});
}

inline std::vector<AxisId> shuffled_axes(Draft& draft) {
  std::vector<AxisId> axes;
  axes.reserve(draft.c.space.rank());
  for (AxisId axis : draft.c.space.ids()) axes.push_back(axis);
  draft.choose.shuffle(axes);
  return axes;
}

}  // namespace tile_verify::generator
