#include "vector/destination.hpp"

#include <utility>

#include "model/box.hpp"
#include "model/walk.hpp"

namespace tile_verify::vectorised {
namespace {

// A last-level cache of a usual size would keep little of such an output.
constexpr std::size_t kLeastStreamedBytes = std::size_t{32} << 20;

std::vector<bool> visited_cells(const Case& c) {
  if (model::visits_every_cell_once(c)) return {};
  std::vector<bool> visited(static_cast<std::size_t>(c.space.cells()));
  const AxisId last = c.space.last();
  Coords edges = model::leaf_edges(c);
  const Index length = std::exchange(edges[last], 1);
  model::for_each_visit(c, [&](const Visit& visit) {
    const Index inside = std::min(length, c.space[last].extent - visit.leaf[last]);
    model::for_each_cell(c.space, visit.leaf, edges, [&](const Coords& x) {
      const auto first = visited.begin() + model::row_major_index(c.space, x);
      std::fill(first, first + inside, true);
    });
  });
  return visited;
}

// Most copies are of one element, for which a call to memcpy is the whole cost.
void copy_elements(std::uint8_t* to, const std::uint8_t* from, Index bytes) {
  switch (bytes) {
    case 1: *to = *from; break;
    case 2: std::memcpy(to, from, 2); break;
    case 4: std::memcpy(to, from, 4); break;
    default: std::memcpy(to, from, static_cast<std::size_t>(bytes));
  }
}

}  // namespace

Destination::Destination(const Case& c, const Sources& sources, const Tile& tile, const DigitLayout& layout,
                         std::span<std::uint8_t> output)
    : tile_(tile),
      layout_(layout),
      window_(output_window(c, sources, tile.axis)),
      output_(output.data()),
      element_bytes_(output_element_bytes(c)),
      step_bytes_(tile.step_cells * element_bytes_),
      visited_(visited_cells(c)),
      outgrows_cache_(output.size() >= kLeastStreamedBytes) {
  const auto digits = layout.along(tile.axis);
  contiguous_ = visited_.empty() && digits.size() == 1 && digits[0].stride == tile.step_cells;
}

OutputRow Destination::row_from(const Coords& x, Index steps, Index cell) const {
  WindowedRow row = window_.row_from(x, steps);
  if (row.masked.any()) return {};
  const Index shift = std::exchange(row.a[tile_.axis], 0) - row.inside.begin;
  return {row.inside, layout_.index_at(row.a), shift, cell - x[tile_.axis] * tile_.step_cells};
}

void Destination::put(const OutputRow& row, StepSpan steps, const std::uint8_t* from, Index from_step) const {
  if (contiguous_ && from_step == step_bytes_) {
    copy_elements(address_of(row, steps.begin), from, steps.size() * step_bytes_);
    return;
  }
  for (Index step = steps.begin; step < steps.end; ++step, from += from_step) {
    std::uint8_t* to = output_ + (row.element + layout_.offset_along(tile_.axis, step + row.shift)) * element_bytes_;
    if (visited_.empty()) {
      copy_elements(to, from, step_bytes_);
      continue;
    }
    auto visited = visited_.begin() + (row.cell + step * tile_.step_cells);
    for (Index byte = 0; byte < step_bytes_; byte += element_bytes_, ++visited) {
      if (*visited) copy_elements(to + byte, from + byte, element_bytes_);
    }
  }
}

}  // namespace tile_verify::vectorised
