// What one thread of each built-in kernel does, on a GPU or on the host.
#pragma once

#include "kernels/parameters.hpp"
#include "kernels/staged_kernel.hpp"
#include "kernels/tuned_plans.hpp"

namespace tile_verify::kernels {

template <KernelId kKernel>
using OffsetOf =
    std::conditional_t<kKernel == KernelId::Read64 || kKernel == KernelId::Staged64, std::uint64_t, std::uint32_t>;

template <KernelId kKernel, class Machine>
TILE_VERIFY_HD void run_thread(const device::Plan& plan, const Schedule& schedule, Machine& machine,
                               const device::Thread& thread) {
  const device::RunTimeSource<OffsetOf<kKernel>, Machine&> source{plan, machine};
  if constexpr (kKernel == KernelId::Staged32 || kKernel == KernelId::Staged64) {
    staged_kernel(source, schedule, thread);
  } else {
    if (takes_part(plan, schedule.sharing, thread)) read_kernel(source, schedule.sharing, thread);
  }
}

template <const device::Plan& kPlan>
struct Tuned {
  template <class Machine>
  using Source = device::FixedSource<kPlan, std::uint32_t, Machine&>;
  static constexpr Sharing kSharing = share_leaves(kPlan, kPlan.read.width, 1);
  static constexpr int kThreads = kPlan.planes * kPlan.plane_width;
};

template <KernelId kKernel>
struct KernelOf {
  static constexpr int kThreads = 1024;  // Of a cube, at most.
};
template <>
struct KernelOf<KernelId::PagedFp8> : Tuned<kPagedFp8Plan> {};
template <>
struct KernelOf<KernelId::PagedFp8Unpinned> : Tuned<kPagedFp8UnpinnedPlan> {};
template <>
struct KernelOf<KernelId::Int4> : Tuned<kInt4Plan> {};
template <>
struct KernelOf<KernelId::Nvfp4> : Tuned<kNvfp4Plan> {};

template <KernelId kKernel, class Machine>
TILE_VERIFY_HD void run_thread(const device::Sizes& sizes, Machine& machine, const device::Thread& thread) {
  const typename KernelOf<kKernel>::template Source<Machine> source{machine, sizes};
  constexpr Sharing kSharing = KernelOf<kKernel>::kSharing;
  if (takes_part(source.plan(), kSharing, thread)) read_kernel(source, kSharing, thread);
}

}  // namespace tile_verify::kernels
