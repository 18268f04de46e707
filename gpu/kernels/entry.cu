// One built-in kernel. The build compiles this file once for each, with KERNEL as its KernelId and ENTRY as its name.
#include "kernels/run_thread.hpp"

namespace tile_verify::kernels {

extern "C" __shared__ __align__(16) unsigned char stages[];

template <int kBuffers>
class GpuMachine {
 public:
  __device__ explicit GpuMachine(const Pointers<kBuffers>& pointers) : pointers_(pointers) {}

  template <class T>
  __device__ T load(int buffer, std::uint64_t byte) const {
    return pointers_.inputs.template load<T>(buffer, byte);
  }

  template <class T>
  __device__ void store(std::uint64_t byte, const T& value) const {
    sink().store(byte, value);
  }

  // By value, so that the output's address is not read again after each store.
  __device__ device::GlobalSink sink() const { return {pointers_.output}; }

  __device__ void step() const {}

  __device__ std::uint32_t trace_capacity() const { return pointers_.trace_capacity; }
  __device__ std::uint32_t count_leaf() const { return atomicAdd(trace(), 1U); }
  __device__ void store_trace(std::uint32_t word, std::uint32_t value) const { trace()[word] = value; }

  template <class T>
  __device__ T load_shared(int byte) const {
    return *reinterpret_cast<const T*>(stages + byte);
  }

  template <class T>
  __device__ void store_shared(int byte, const T& value) const {
    *reinterpret_cast<T*>(stages + byte) = value;
  }

  __device__ void copy_async(int shared_byte, int buffer, std::uint64_t byte, int bytes) const {
    const auto to = static_cast<std::uint32_t>(__cvta_generic_to_shared(stages + shared_byte));
    const auto from = __cvta_generic_to_global(static_cast<const char*>(pointers_.inputs.buffers[buffer]) + byte);
    // Only a copy of 16 bytes may pass by the L1 cache.
    if (bytes == 16) asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
    if (bytes == 8) asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(to), "l"(from) : "memory");
    if (bytes == 4) asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from) : "memory");
  }

  __device__ void commit_copies() const { asm volatile("cp.async.commit_group;" ::: "memory"); }
  __device__ void await_all_but_last_commit() const { asm volatile("cp.async.wait_group 1;" ::: "memory"); }
  __device__ void barrier() const { __syncthreads(); }
  __device__ bool barrier_any(bool vote) const { return __syncthreads_or(vote) != 0; }

 private:
  __device__ std::uint32_t* trace() const {
    __builtin_assume(__isGlobal(pointers_.trace));
    return pointers_.trace;
  }

  const Pointers<kBuffers>& pointers_;
};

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
