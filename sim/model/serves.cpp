#include "serves.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/integers.hpp"

namespace tile_verify::model {
namespace {

using DimList = std::vector<const LabelledDim*>;

bool moves(const LabelledDim& dim) { return dim.extent > 1 && dim.stride > 0; }

bool is_kept(const LabelledDim& dim) { return dim.axis && (moves(dim) || (dim.stated && dim.extent == 1)); }

// On a tie, extent 1 first, then the later dim.
DimList by_rising_stride(std::span<const LabelledDim> dims, bool (*wanted)(const LabelledDim&)) {
  DimList list;
  for (const LabelledDim& dim : dims) {
    if (wanted(dim)) list.push_back(&dim);
  }
  std::ranges::sort(list, [](const LabelledDim* a, const LabelledDim* b) {
    return std::tuple(a->stride, a->extent != 1, b) < std::tuple(b->stride, b->extent != 1, a);
  });
  return list;
}

std::optional<Misfit> partition_misfit(const DimList& kept) {
  const auto least_free = std::ranges::find(kept, false, &LabelledDim::stated);
  if (least_free == kept.end()) return std::nullopt;
  for (const LabelledDim* dim : kept) {
    if (dim->stated && dim->extent > 1 && dim->stride > (*least_free)->stride) {
      return Misfit{MisfitKind::NotPartitioned, dim->stride};
    }
  }
  return std::nullopt;
}

// The stated dims, then each free one with all that the stated ones leave of its axis.
std::vector<LabelledDim> queue_of(std::span<const LabelledDim> dims, const DimList& kept) {
  std::vector<LabelledDim> queue;
  for (const LabelledDim* dim : kept) {
    if (dim->stated) queue.push_back(*dim);
  }
  for (const LabelledDim* dim : kept) {
    if (dim->stated) continue;
    Index rest = 1;
    for (const LabelledDim& other : dims) {
      if (other.axis == dim->axis && !(other.stated && is_kept(other))) rest = saturating_mul(rest, other.extent);
    }
    queue.push_back({rest, dim->stride, dim->axis});
  }
  return queue;
}

std::optional<Misfit> piece_misfit(std::vector<LabelledDim> queue, std::span<const Piece> tile) {
  auto front = queue.begin();
  for (auto [axis, need] : tile) {
    while (need > 1) {
      if (front == queue.end()) return Misfit{MisfitKind::RunsOut, need};
      const Index count = front->extent;
      if (count != 1 && front->axis != axis) return Misfit{MisfitKind::Interleaved, count};
      if (count != 0 && need % count == 0) {
        need /= count;
        ++front;
      } else if (front->stated || count % need != 0) {
        return Misfit{MisfitKind::Overshoots, count};
      } else {
        front->extent /= need;
        need = 1;
      }
    }
  }
  return std::nullopt;
}

std::optional<Misfit> stride_misfit(std::span<const LabelledDim> dims, Index values) {
  DimList inside;
  Index run = 1;
  for (const LabelledDim* dim : by_rising_stride(dims, moves)) {
    if (run >= values) break;
    if (dim->stride != run) return Misfit{run == 1 ? MisfitKind::InnermostStrided : MisfitKind::Gap, dim->stride};
    inside.push_back(dim);
    run = saturating_mul(run, dim->extent);
  }
  if (run < values) return Misfit{MisfitKind::RunsOut, ceil_div(values, run)};
  for (const LabelledDim& dim : dims) {
    if (dim.extent > 1 && std::ranges::count(inside, &dim) == 0 && dim.stride % values != 0) {
      return Misfit{MisfitKind::StrideInsideLine, dim.stride};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Misfit> misfit_of(std::span<const LabelledDim> dims, std::span<const Piece> tile) {
  Index values = 1;
  for (const Piece& piece : tile) values *= piece.count;
  if (values == 1) return std::nullopt;
  if (dims.empty()) return Misfit{MisfitKind::NoDims};
  const DimList kept = by_rising_stride(dims, is_kept);
  if (const auto misfit = partition_misfit(kept)) return misfit;
  if (const auto misfit = piece_misfit(queue_of(dims, kept), tile)) return misfit;
  return stride_misfit(dims, values);
}

std::string describe(const Misfit& misfit) {
  const Index n = misfit.at_fault;
  switch (misfit.kind) {
    case MisfitKind::NoDims: return "NoDims: the tensor has no dims";
    case MisfitKind::NotPartitioned:
      return fmt::format("NotPartitioned: an inner dim has stride {}, above an outer dim's", n);
    case MisfitKind::RunsOut: return fmt::format("RunsOut: the dims end a factor of {} short of a line", n);
    case MisfitKind::Interleaved: return fmt::format("Interleaved: {} values of another axis lie inside the line", n);
    case MisfitKind::Overshoots: return fmt::format("Overshoots: a run of {} values does not fit the line", n);
    case MisfitKind::InnermostStrided: return fmt::format("InnermostStrided: the least stride is {}, not 1", n);
    case MisfitKind::Gap: return fmt::format("Gap: stride {} leaves a gap inside the line", n);
    case MisfitKind::StrideInsideLine: return fmt::format("StrideInsideLine: stride {} is no multiple of the line", n);
  }
  return {};
}

}  // namespace tile_verify::model
