// What one thread of each built-in kernel does, on a GPU or on the host.
#pragma once

#include "kernels/bulk_kernel.hpp"
#include "kernels/parameters.hpp"
#include "kernels/tuned_kernel.hpp"
#include "kernels/tuned_plans.hpp"

namespace tile_verify::kernels {

template <KernelId kKernel>
using OffsetOf =
    std::conditional_t<kKernel == KernelId::Read32 || kKernel == KernelId::Staged32, std::uint32_t, std::uint64_t>;

template <KernelId kKernel, class Machine>
TILE_VERIFY_HD void run_thread(const device::Plan& plan, const Schedule& schedule, Machine& machine,
                               const device::Thread& thread) {
  const device::RunTimeSource<OffsetOf<kKernel>, Machine&> source{plan, machine};
  if constexpr (kKernel == KernelId::Staged32 || kKernel == KernelId::Staged64) {
    staged_kernel(source, schedule, thread);
  } else if constexpr (kKernel == KernelId::Bulk64) {
    bulk_kernel(source, schedule, thread);
  } else {
    if (takes_part(plan, schedule.sharing, thread)) read_kernel(source, schedule.sharing, thread);
  }
}

// A strip is 16 bytes of codes. A thread takes several of a row where placing the row would cost more than a strip.
template <const device::Plan& kPlan, int kStripsOfARow = 1>
struct Tuned {
  template <class Machine>
  using Source = device::FixedSource<kPlan, std::uint32_t, Machine&>;
  static constexpr int kStrips = kStripsOfARow;
  static constexpr int kCells = 128 / kPlan.operand_bits();
  static constexpr int kAlong = static_cast<int>(leaf_edge(kPlan, kPlan.last_axis())) / kCells / kStrips;
  static constexpr Sharing kSharing{kCells, kAlong, device::team_size(kPlan) / kAlong};
  static constexpr int kRows = static_cast<int>(leaf_rows(kPlan)) / kSharing.across;  // That one thread takes.
  static_assert(kSharing.threads() == device::team_size(kPlan) && Index{kRows} * kSharing.across == leaf_rows(kPlan) &&
                Index{kAlong} * kCells * kStrips == leaf_edge(kPlan, kPlan.last_axis()));
  // Several strips share their row's factors, and none of them overhangs.
  static_assert(kStrips == 1 || (!kPlan.sides.varies_along_row && kPlan.edges[0][kPlan.last_axis()].is_constant()));
  static constexpr int kThreads = kPlan.planes * kPlan.plane_width;
};

template <KernelId kKernel>
struct KernelOf {
  static constexpr int kThreads = 1024;  // Of a cube, at most.
};
template <>
struct KernelOf<KernelId::PagedFp8> : Tuned<kPagedFp8Plan, 4> {};
template <>
struct KernelOf<KernelId::PagedFp8Unpinned> : Tuned<kPagedFp8UnpinnedPlan, 4> {};
template <>
struct KernelOf<KernelId::Int4> : Tuned<kInt4Plan> {};
template <>
struct KernelOf<KernelId::Nvfp4> : Tuned<kNvfp4Plan> {};

template <KernelId kKernel, class Machine>
TILE_VERIFY_HD void run_thread(const device::Sizes& sizes, Machine& machine, const device::Thread& thread) {
  const typename KernelOf<kKernel>::template Source<Machine> source{machine, sizes};
  tuned_kernel<KernelOf<kKernel>>(source, thread);
}

}  // namespace tile_verify::kernels
