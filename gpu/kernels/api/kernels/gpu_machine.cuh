// The Machine of the built-in kernels on a GPU.
#pragma once

#include <tile_verify/device/output.hpp>

#include "kernels/parameters.hpp"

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
    const std::uint32_t to = shared_address(shared_byte);
    const std::size_t from = global_address(buffer, byte);
    // Only a copy of 16 bytes may pass by the L1 cache.
    if (bytes == 16) asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
    if (bytes == 8) asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(to), "l"(from) : "memory");
    if (bytes == 4) asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from) : "memory");
  }

  __device__ void commit_copies() const { asm volatile("cp.async.commit_group;" ::: "memory"); }
  __device__ void await_all_but_last_commit() const { asm volatile("cp.async.wait_group 1;" ::: "memory"); }

  // These four need sm_90. An mbarrier is named by its byte.
  __device__ void init_mbarrier(int mbarrier, int arrivals) const {
    asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async.shared::cta;" ::"r"(shared_address(mbarrier)),
                 "r"(arrivals)
                 : "memory");
  }

  __device__ void copy_bulk(int shared_byte, int buffer, std::uint64_t byte, int bytes, int mbarrier) const {
    asm volatile(
        "mbarrier.expect_tx.relaxed.cta.shared.b64 [%3], %2;\n"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
            shared_address(shared_byte)),
        "l"(global_address(buffer, byte)), "r"(bytes), "r"(shared_address(mbarrier))
        : "memory");
  }

  __device__ void arrive(int mbarrier) const {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(mbarrier)) : "memory");
  }

  __device__ void await_phase(int mbarrier, unsigned parity) const {
    for (std::uint32_t is_over = 0; is_over == 0;) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                   : "=r"(is_over)
                   : "r"(shared_address(mbarrier)), "r"(parity)
                   : "memory");
    }
  }

  __device__ void barrier() const { __syncthreads(); }
  __device__ bool barrier_any(bool vote) const { return __syncthreads_or(vote) != 0; }

 private:
  __device__ static std::uint32_t shared_address(int byte) {
    return static_cast<std::uint32_t>(__cvta_generic_to_shared(stages + byte));
  }

  __device__ std::size_t global_address(int buffer, std::uint64_t byte) const {
    return __cvta_generic_to_global(static_cast<const char*>(pointers_.inputs.buffers[buffer]) + byte);
  }

  __device__ std::uint32_t* trace() const {
    __builtin_assume(__isGlobal(pointers_.trace));
    return pointers_.trace;
  }

  const Pointers<kBuffers>& pointers_;
};

}  // namespace tile_verify::kernels
