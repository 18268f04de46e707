// Windows: from a cell of the space to a tensor's coordinates, or to a mask.
#pragma once

#include "model/tensor.hpp"

namespace tile_verify::model {

// One axis of one cell.
struct AxisPlace {
  Index a = 0;
  Index lo = 0;
  std::optional<Index> hi;  // None where there is neither a bound nor an `until`.
  bool masked = false;
};

// A cell's coordinates in a tensor. Those along a masked axis mean nothing.
struct Place {
  Coords a;
  AxisSet masked;
};

// Null where the axis is not listed.
const AxisWindow* window_along(std::span<const AxisWindow> window, AxisId axis);

AxisPlace place_along(const Case& c, std::span<const AxisWindow> window, AxisId axis, std::optional<Index> bound,
                      const Coords& x);

// A paged operand's bounds are its table's along the paged axes.
std::optional<Index> operand_bound(const Operand& operand, AxisId axis);

// Before paging.
Place windowed_place(const Case& c, const Coords& x);

// The element of the output that a cell lands on; none where the output's window masks it.
std::optional<Index> output_element(const Case& c, const Coords& x);

}  // namespace tile_verify::model
