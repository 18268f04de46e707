// The general kernel under a plan that is a constant. plan.inc has its bytes.
#include "kernels/gpu_machine.cuh"
#include "kernels/read_kernel.hpp"

using namespace tile_verify;

struct PlanBytes {
  unsigned char bytes[sizeof(device::Plan)];
};

constexpr device::Plan kPlan = __builtin_bit_cast(device::Plan, PlanBytes{{
#include "plan.inc"
                                                                }});

constexpr kernels::Sharing kSharing = kernels::share_leaves(kPlan, kPlan.read.width, 8);
using Offset = std::conditional_t<kPlan.fits_32_bits, std::uint32_t, std::uint64_t>;

extern "C" __global__ void constant_plan(const __grid_constant__ kernels::RunTimeParameters parameters) {
  const kernels::GpuMachine machine(parameters.pointers);
  const device::FixedSource<kPlan, Offset, decltype(machine)&> source{machine};
  const kernels::Sharing sharing = kSharing;
  if (kernels::takes_part(source.plan(), sharing, device::this_thread()))
    kernels::read_kernel(source, sharing, device::this_thread());
}
