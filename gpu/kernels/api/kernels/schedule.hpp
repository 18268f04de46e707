// How a worker's threads share a leaf, and how a cube's shared memory is divided into stages.
#pragma once

#include <tile_verify/device/launch.hpp>

namespace tile_verify::kernels {

using device::Index;

// A strip is what a thread moves at once: a line, or up to 32 cells on the general path.
// Neighbouring threads take neighbouring strips, so that their loads and stores coalesce.
struct Sharing {
  int cells = 1;   // Of a strip.
  int along = 1;   // Threads on one row.
  int across = 1;  // Rows at a time.

  TILE_VERIFY_HD constexpr int threads() const { return along * across; }
};

// Shared memory holds two buffers of lines, each with a stage for every owner, and then a request for each line.
// For bulk copies, an mbarrier for each buffer comes last.
struct Staging {
  device::Scope owner = device::Scope::Cube;
  int line_bytes = 0;
  int chunk = 0;        // Lines that a thread asks for in one round.
  int stage_lines = 0;  // A chunk for each thread of the owner.
  int lines = 0;        // In one buffer.
  int mbarriers = 0;

  TILE_VERIFY_HD constexpr int line_at(int buffer, int line) const { return (buffer * lines + line) * line_bytes; }
  TILE_VERIFY_HD constexpr int request_at(int line) const { return line_at(2, 0) + 8 * line; }
  TILE_VERIFY_HD constexpr int mbarrier_at(int buffer) const { return request_at(lines + buffer); }
  TILE_VERIFY_HD constexpr int shared_bytes() const { return mbarrier_at(mbarriers); }
};

struct Schedule {
  Sharing sharing;
  Staging staging;
};

inline constexpr int kLongestChunk = 4;
inline constexpr int kSharedBytes = 48 * 1024;  // What a launch may have without asking the driver for more.

// The cells of a leaf along the axis, at most.
constexpr Index leaf_edge(const device::Plan& plan, int axis) {
  const device::Size edge = plan.edges[plan.levels.size()][axis];
  const device::Size extent = plan.edges[0][axis];
  const Index cells = edge.is_constant() ? edge.factor : Index{1} << 31;
  return extent.is_constant() ? device::detail::lesser(cells, extent.factor) : cells;
}

constexpr Index leaf_rows(const device::Plan& plan) {
  Index rows = 1;
  for (int axis = 0; axis < plan.last_axis(); ++axis)
    rows = device::detail::lesser(rows * leaf_edge(plan, axis), Index{1} << 31);
  return rows;
}

// A thread walks every level before it moves a cell, so one is used only if it gets about `least_cells` of a leaf.
constexpr Sharing share_leaves(const device::Plan& plan, int strip_cells, Index least_cells) {
  using namespace device::detail;
  const Index row_cells = leaf_edge(plan, plan.last_axis());
  const Index rows = leaf_rows(plan);
  const Index threads = clamped(rows * row_cells / least_cells, 1, device::team_size(plan));
  const Index along = lesser(threads, quotient_up(row_cells, strip_cells));
  return {strip_cells, static_cast<int>(along), static_cast<int>(lesser(quotient(threads, along), rows))};
}

// For lines of 4, 8 or 16 bytes. With one line a thread, 1024 threads need 40 KiB.
constexpr Staging stage_leaves(const device::Plan& plan, const Sharing& sharing, int mbarriers = 0) {
  Staging staging{.owner = device::stage_owner(plan, plan.levels.size() - 1),
                  .line_bytes = plan.read.width * plan.operand_bits() / 8,
                  .mbarriers = mbarriers};
  const int stages = device::stage_count(plan, staging.owner);
  const int chunk_bytes = stages * sharing.threads() * (2 * staging.line_bytes + 8);
  const Index chunks_that_fit = device::detail::quotient(kSharedBytes - 8 * mbarriers, chunk_bytes);
  staging.chunk = static_cast<int>(device::detail::lesser(chunks_that_fit, kLongestChunk));
  staging.stage_lines = sharing.threads() * staging.chunk;
  staging.lines = stages * staging.stage_lines;
  return staging;
}

}  // namespace tile_verify::kernels
