#include "vector/tile.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "model/parts.hpp"

namespace tile_verify::vectorised {
namespace {

// Shorter tiles would only split a short row that starts in the middle of a block.
constexpr Index kLeastStepLimit = 64;

// A pattern that is listed cell by cell costs time to plan, and room in the cache.
constexpr Index kMaxPatternCells = 2048;

struct WindowAxes {
  Axes listed;
  Axes jumping;
};

WindowAxes window_axes(const Case& c) {
  WindowAxes axes;
  model::for_each_window(c, [&](const AxisWindow& window, const model::Path& path) {
    axes.listed.set(place_of(window.axis));
    if (window.at) axes.jumping.set(place_of(window.axis));
    model::for_each_window_tensor(window, path, [&](const Tensor& tensor, const model::Path&) {
      for (const Dim& dim : tensor.dims) axes.jumping.set(place_of(dim.axis));
    });
  });
  if (c.operand.paging) {
    axes.listed.set(place_of(c.operand.paging->position));
    axes.jumping.set(place_of(c.operand.paging->sequence));
  }
  return axes;
}

// The sizes of the blocks that the tensors cut an axis into, rising.
std::vector<Index> block_sizes(std::span<const DigitLayout> layouts, AxisId axis) {
  std::vector<Index> sizes;
  sizes.reserve(limits::kDims);
  for (const DigitLayout& layout : layouts) {
    const auto digits = layout.along(axis);
    Index size = 1;
    for (std::size_t i = 0; i + 1 < digits.size(); ++i) sizes.push_back(size *= digits[i].extent);
  }
  std::ranges::sort(sizes);
  return sizes;
}

bool fits_whole(const Case& c, std::span<const DigitLayout> layouts, const DigitLayout& output, const Tile& tile) {
  const Index extent = c.space[tile.axis].extent;
  const auto covers = [&](std::span<const Dim> dims) {
    return extent_along(dims, tile.axis).value_or(extent) >= extent;
  };
  if (!covers(c.operand.values.codes.dims) || (c.output.layout && !covers(c.output.layout->dims))) return false;
  const auto stored = output.along(tile.axis);
  if (extent > 1 && (stored.size() != 1 || stored[0].stride != tile.step_cells)) return false;
  return std::ranges::all_of(block_sizes(layouts, tile.axis),
                             [&](Index size) { return size >= extent || extent % size == 0; });
}

// Whether the operand's steps along the axis before the tile's only make its pattern repeat more often.
bool pattern_continues(const Space& space, const DigitLayout& operand, Tile tile) {
  tile.steps = space[tile.axis].extent;
  const std::size_t digits = digits_in(space, tile, operand).all().size();
  tile.axis = static_cast<AxisId>(place_of(tile.axis) - 1);
  tile.steps = 2;
  return digits_in(space, tile, operand).all().size() == digits;
}

// A tile holds whole blocks of the smaller sizes, and lies inside one block of each larger size.
void choose_steps(std::span<const Index> sizes, Index limit, Tile& tile) {
  Index held = 1;
  Index around = 0;
  Index multiple = 1;
  for (std::size_t split = 0; multiple <= limit; ++split) {
    const auto larger = sizes.subspan(split);
    const Index divisor = std::accumulate(larger.begin(), larger.end(), Index{0}, std::gcd<Index, Index>);
    if (divisor % multiple == 0) {
      held = multiple;
      around = divisor;
    }
    if (larger.empty() || larger[0] > limit) break;
    multiple = std::lcm(multiple, larger[0]);
  }
  tile.steps = (around == 0 ? limit : std::min(limit, around)) / held * held;
  while (around % tile.steps != 0) tile.steps -= held;
  tile.alignment = around == 0 ? held : tile.steps;
}

}  // namespace

Tile tile_of(const Case& c, std::span<const DigitLayout> layouts, const DigitLayout& output) {
  const WindowAxes windows = window_axes(c);

  Tile tile{.axis = c.space.last()};
  while (tile.axis != AxisId{0} && !(windows.listed | windows.jumping)[place_of(tile.axis)]) {
    const Index cells = tile.step_cells * c.space[tile.axis].extent;
    if (cells > kMaxTileCells / 2 || !fits_whole(c, layouts, output, tile)) break;
    if (cells > kMaxPatternCells && !pattern_continues(c.space, layouts.front(), tile)) break;
    tile.step_cells = cells;
    tile.axis = static_cast<AxisId>(place_of(tile.axis) - 1);
  }
  tile.steps_jump = windows.jumping[place_of(tile.axis)];
  if (tile.steps_jump) return tile;

  const std::vector<Index> sizes = block_sizes(layouts, tile.axis);
  const Index wanted = std::max(c.space[tile.axis].extent, sizes.empty() ? 1 : kLeastStepLimit / tile.step_cells);
  choose_steps(sizes, std::min(wanted, kMaxTileCells / tile.step_cells), tile);
  return tile;
}

Digits digits_in(const Space& space, const Tile& tile, const DigitLayout& layout) {
  Digits digits;
  for (std::size_t place = space.rank(); place-- > place_of(tile.axis);) {
    const auto axis = static_cast<AxisId>(place);
    Index rest = axis == tile.axis ? tile.steps : space[axis].extent;
    const auto stated = layout.along(axis);
    for (const Digit& digit : stated) {
      // A tile may overhang the tensor's bound, so the coarsest digit takes all that is left.
      if (rest <= digit.extent || &digit == &stated.back()) {
        digits.append({std::exchange(rest, 1), digit.stride});
        break;
      }
      digits.append(digit);
      rest /= digit.extent;
    }
    digits.append({rest, 0});
  }
  return digits;
}

}  // namespace tile_verify::vectorised
