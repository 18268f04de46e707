// The staged kernel's rounds, with bulk copies: lines of 16 bytes that lie side by side move as one run, and each
// buffer has an mbarrier that counts its bytes.
#pragma once

#include "kernels/staged_kernel.hpp"

namespace tile_verify::kernels {

// Starts a copy for each run in this thread's share of the cube's requests.
template <class Source>
TILE_VERIFY_HD void fill_stages_in_runs(const Source& source, const Staging& staging, const device::Thread& thread,
                                        int buffer) {
  const device::Plan& plan = source.plan();
  const Copier copier = copier_of(plan, thread);
  if (copier.place < 0) return;
  const auto share = static_cast<int>(device::detail::quotient_up(staging.lines, copier.count));
  const auto end = static_cast<int>(device::detail::lesser(Index{copier.place + 1} * share, staging.lines));
  for (int line = copier.place * share, count = 1; line < end; line += count) {
    source.memory.step();
    const std::uint64_t first = request_for(source, staging, line);
    count = 1;
    if (first == kNoRequest) continue;
    while (line + count < end && request_for(source, staging, line + count) == first + std::uint64_t{16} * count)
      ++count;
    source.memory.copy_bulk(staging.line_at(buffer, line), plan.layouts[plan.operand.codes].buffer, first, 16 * count,
                            staging.mbarrier_at(buffer));
  }
}

// For every thread of the cube.
template <class Source>
TILE_VERIFY_HD void bulk_kernel(const Source& source, const Schedule& schedule, const device::Thread& thread) {
  auto& machine = source.memory;
  const device::Plan& plan = source.plan();
  const Staging& staging = schedule.staging;
  for (int buffer = 0; buffer < 2 && thread.plane == 0 && thread.unit == 0; ++buffer)
    machine.init_mbarrier(staging.mbarrier_at(buffer), (plan.planes + plan.fillers) * plan.plane_width);
  StagedReader<Source> reader(source, schedule, thread);
  bool has_more = true;
  for (unsigned round = 0; has_more; ++round) {
    const auto buffer = static_cast<int>(round & 1);
    has_more = machine.barrier_any(reader.post(buffer));
    if (has_more) {
      fill_stages_in_runs(source, staging, thread, buffer);
      machine.arrive(staging.mbarrier_at(buffer));
    }
    machine.barrier();  // The requests have been read, and the next round may overwrite them.
    if (round == 0) continue;
    machine.await_phase(staging.mbarrier_at(buffer ^ 1), (round - 1) >> 1 & 1);
    reader.consume(buffer ^ 1);
  }
}

}  // namespace tile_verify::kernels
