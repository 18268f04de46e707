#include "geometry.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>

#include "model/box.hpp"

namespace tile_verify::model {
namespace {

[[noreturn]] void refuse_geometry(Refusal refusal, std::string sentence) {
  throw Refused(refusal, "geometry", std::move(sentence));
}

// What the tiles leave of one axis.
Piece rest_of(AxisId axis, std::span<const Piece> tiles, std::span<const Piece> extents) {
  const auto whole = std::ranges::find(extents, axis, &Piece::axis);
  if (whole == extents.end()) {
    refuse_geometry(Refusal::UnknownAxis, fmt::format("axis {} has no extent", static_cast<int>(axis)));
  }
  Index tiled = 1;
  for (const Piece& tile : tiles) tiled *= tile.axis == axis ? tile.count : 1;
  if (tiled < 1 || whole->count % tiled != 0) {
    refuse_geometry(Refusal::TileDoesNotDivide, fmt::format("tiles of {} do not divide {}", tiled, whole->count));
  }
  return {axis, whole->count / tiled};
}

}  // namespace

Geometry Geometry::row_major(std::span<const Index> shape) {
  Geometry geometry;
  Index stride = 1;
  for (Index extent : shape | std::views::reverse) {
    geometry.dims.insert(geometry.dims.begin(), {extent, stride});
    stride *= extent;
  }
  return geometry;
}

Geometry Geometry::tiled(std::span<const Piece> tiles, std::span<const AxisId> order, std::span<const Piece> extents) {
  std::vector<Piece> pieces(tiles.begin(), tiles.end());
  for (AxisId axis : order) pieces.push_back(rest_of(axis, tiles, extents));

  PerAxis<std::vector<StoredDim>> finest_first;
  Index stride = 1;
  for (const Piece& piece : pieces) {
    finest_first[piece.axis].push_back({piece.count, stride});
    stride *= piece.count;
  }

  Geometry geometry;
  std::vector<AxisId> axes;
  for (const Piece& whole : extents) {
    if (std::ranges::count(order, whole.axis) != 1) {
      refuse_geometry(Refusal::Malformed,
                      fmt::format("the order must name axis {} once", static_cast<int>(whole.axis)));
    }
    axes.push_back(whole.axis);
    geometry.tiling.push_back(static_cast<int>(finest_first[whole.axis].size()));
  }
  for (AxisId axis : geometry.labels(axes)) {
    geometry.dims.push_back(finest_first[axis].back());
    finest_first[axis].pop_back();
  }
  return geometry;
}

std::vector<AxisId> Geometry::labels(std::span<const AxisId> axes) const {
  const std::vector<int> counts = tiling.empty() ? std::vector<int>(dims.size(), 1) : tiling;
  if (counts.size() < axes.size()) {
    refuse_geometry(Refusal::Malformed, fmt::format("{} logical dims cannot take {} axes", counts.size(), axes.size()));
  }
  const std::size_t batch = counts.size() - axes.size();
  for (std::size_t i = 0; i < batch; ++i) {
    if (counts[i] > 1)
      refuse_geometry(Refusal::Malformed, fmt::format("batch dim {} is stored as {} dims", i, counts[i]));
  }
  std::vector<AxisId> listed;
  const int rounds = counts.empty() ? 0 : std::ranges::max(counts);
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (counts[batch + i] > round) listed.push_back(axes[i]);
    }
  }
  return listed;
}

std::vector<LabelledDim> Geometry::labelled(std::span<const AxisId> labels) const {
  std::vector<LabelledDim> all;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    LabelledDim& dim = all.emplace_back(LabelledDim{dims[i].extent, dims[i].stride});
    const std::size_t from_right = dims.size() - i;
    if (from_right <= labels.size()) dim.axis = labels[labels.size() - from_right];
    dim.stated = !tiling.empty() && i >= tiling.size();
  }
  return all;
}

std::vector<LabelledDim> Geometry::in_stride_order(std::span<const AxisId> labels) const {
  std::vector<LabelledDim> all = labelled(labels);
  const auto first = std::ranges::find_if(all, [](const LabelledDim& dim) { return dim.axis.has_value(); });
  std::stable_sort(first, all.end(), [](const LabelledDim& a, const LabelledDim& b) {
    return std::pair(a.stride, a.extent == 1) > std::pair(b.stride, b.extent == 1);
  });
  return all;
}

}  // namespace tile_verify::model
