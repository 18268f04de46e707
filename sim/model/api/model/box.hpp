// Boxes of cells, and sets of axes.
#pragma once

#include <tile_verify/space.hpp>

#include <algorithm>

namespace tile_verify::model {

class AxisSet {
 public:
  static constexpr AxisSet all() { return AxisSet(0xFF); }
  constexpr AxisSet() = default;

  constexpr void insert(AxisId axis) { bits_ |= 1U << static_cast<unsigned>(axis); }
  constexpr void insert(AxisSet other) { bits_ |= other.bits_; }
  constexpr bool contains(AxisId axis) const { return (bits_ >> static_cast<unsigned>(axis) & 1U) != 0; }
  constexpr bool meets(AxisSet other) const { return (bits_ & other.bits_) != 0; }
  constexpr bool empty() const { return bits_ == 0; }

 private:
  constexpr explicit AxisSet(unsigned bits) : bits_(bits) {}
  unsigned bits_ = 0;
};

inline bool inside(const Space& space, const Coords& x) {
  return std::ranges::all_of(space.ids(), [&](AxisId axis) { return x[axis] < space[axis].extent; });
}

// Visits the cells of the box that lie in the space, the last axis fastest.
template <class Visitor>
void for_each_cell(const Space& space, const Coords& origin, const Coords& edges, Visitor&& visit) {
  if (!inside(space, origin)) return;
  Coords x = origin;
  for (std::size_t place = space.rank(); place > 0;) {
    visit(x);
    for (place = space.rank(); place > 0; --place) {
      const auto axis = static_cast<AxisId>(place - 1);
      if (++x[axis] < std::min(space[axis].extent, origin[axis] + edges[axis])) break;
      x[axis] = origin[axis];
    }
  }
}

template <class Visitor>
void for_each_cell(const Space& space, Visitor&& visit) {
  for_each_cell(space, Coords{}, space.extents(), visit);
}

inline Index row_major_index(const Space& space, const Coords& x) {
  Index index = 0;
  for (AxisId axis : space.ids()) index = index * space[axis].extent + x[axis];
  return index;
}

// The inverse of row_major_index.
inline Coords cell_at(const Space& space, Index index) {
  Coords x;
  for (AxisId axis : space.ids() | std::views::reverse) {
    x[axis] = index % space[axis].extent;
    index /= space[axis].extent;
  }
  return x;
}

}  // namespace tile_verify::model
