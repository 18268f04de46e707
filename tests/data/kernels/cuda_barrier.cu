// Each kernel reverses every run of 64 words, staged through shared memory by libcu++'s asynchronous copies.
#include <cooperative_groups.h>

#include <cuda/barrier>
#include <cuda/pipeline>

#pragma nv_diag_suppress static_var_with_dynamic_init

constexpr int kRuns = 8;

extern "C" __global__ void by_barrier(const unsigned* in, unsigned* out) {
  __shared__ alignas(16) unsigned stage[64];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const auto block = cooperative_groups::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, 64);
  block.sync();
  for (int run = 0; run < kRuns; ++run) {
    cuda::memcpy_async(block, stage, in + 64 * run, cuda::aligned_size_t<16>(256), barrier);
    barrier.arrive_and_wait();
    out[64 * run + threadIdx.x] = stage[63 - threadIdx.x];
    barrier.arrive_and_wait();
  }
}

extern "C" __global__ void by_pipeline(const unsigned* in, unsigned* out) {
  __shared__ unsigned stages[2][64];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const auto block = cooperative_groups::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  for (int run = 0, fetched = 0; run < kRuns; ++run) {
    for (; fetched < kRuns && fetched < run + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], in + 64 * fetched, 256, pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    out[64 * run + threadIdx.x] = stages[run % 2][63 - threadIdx.x];
    pipeline.consumer_release();
  }
}
