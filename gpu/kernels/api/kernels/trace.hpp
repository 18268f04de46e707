// The record that a kernel keeps of the leaves that it visits.
#pragma once

#include <tile_verify/device/walk.hpp>

namespace tile_verify::kernels {

// The trace is 32-bit words: a count, padding, and then a record for each leaf. A record is the worker (cube x, y and
// z, plane, unit) and the leaf's origin. One thread records all of a worker's leaves, so they stand in its order.
inline constexpr int kTraceHeaderWords = 4;
inline constexpr int kWorkerWords = 5;

template <class Source>
TILE_VERIFY_HD void record_leaf(const Source& source, const device::Thread& thread,
                                const device::Region<Source>& leaf) {
  const device::Plan& plan = source.plan();
  auto& machine = source.memory;
  if (machine.trace_capacity() == 0 || device::place_in_team(plan, thread) != 0) return;
  const std::uint32_t record = machine.count_leaf();
  if (record >= machine.trace_capacity()) return;
  std::uint32_t word = kTraceHeaderWords + record * static_cast<std::uint32_t>(kWorkerWords + plan.rank);
  device::detail::each<Source, 3>(3, [&](int dim) { machine.store_trace(word++, thread.cube[dim]); });
  machine.store_trace(word++, thread.plane);
  machine.store_trace(word++, thread.unit);
  device::detail::each<Source, Source::kRank>(
      plan.rank, [&](int axis) { machine.store_trace(word++, static_cast<std::uint32_t>(leaf.origin[axis])); });
}

}  // namespace tile_verify::kernels
