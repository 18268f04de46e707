// One built-in kernel. The build compiles this file once for each, with KERNEL as its KernelId and ENTRY as its name.
#include "kernels/gpu_machine.cuh"
#include "kernels/run_thread.hpp"

namespace tile_verify::kernels {

template <KernelId kKernel>
__device__ __forceinline__ void run(const RunTimeParameters& parameters) {
  const GpuMachine machine(parameters.pointers);
  run_thread<kKernel>(parameters.plan, parameters.schedule, machine, device::this_thread());
}

template <KernelId kKernel>
__device__ __forceinline__ void run(const TunedParameters& parameters) {
  const GpuMachine machine(parameters.pointers);
  run_thread<kKernel>(parameters.sizes, machine, device::this_thread());
}

constexpr KernelId kThisKernel = KernelId::KERNEL;
using Parameters = std::conditional_t<is_tuned(kThisKernel), TunedParameters, RunTimeParameters>;
// The bounds allow 64 registers a thread. With no count of cubes, ptxas would spill to stay within 32.
constexpr int kMostThreads = KernelOf<kThisKernel>::kThreads;

extern "C" __global__ void __launch_bounds__(kMostThreads, 1024 / kMostThreads)
    ENTRY(const __grid_constant__ Parameters parameters) {
  run<kThisKernel>(parameters);
}

}  // namespace tile_verify::kernels
