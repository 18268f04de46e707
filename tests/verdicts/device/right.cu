// Each kernel copies `in` to `out`, or computes y = x . W^T. Each is right on a GPU.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>

#include <cuda/atomic>

#include "common.cuh"

namespace cg = cooperative_groups;

__global__ void split_k(const float* x, const float* w, float* y, int k) {
  const float sum = warp_sum(share(x, w, k));
  if (threadIdx.x == 0) atomicAdd(y + blockIdx.x, sum);
}

__global__ void last_block_sums(const float* x, const float* w, float* y, int k, volatile float* parts,
                                unsigned* done) {
  const float sum = warp_sum(share(x, w, k));
  if (threadIdx.x != 0) return;
  parts[blockIdx.x * gridDim.y + blockIdx.y] = sum;
#ifndef DEFECT
  __threadfence();
#endif
  if (atomicAdd(done + blockIdx.x, 1) != gridDim.y - 1) return;
  __threadfence();
  float total = 0;
  for (int s = 0; s < gridDim.y; ++s) total += const_cast<float*>(parts)[blockIdx.x * gridDim.y + s];
  y[blockIdx.x] = total;
  done[blockIdx.x] = 0;
}

__global__ void first_of_two(const float* x, const float* w, float* parts, int k) {
  const float sum = warp_sum(share(x, w, k));
  if (threadIdx.x == 0) parts[blockIdx.x * gridDim.y + blockIdx.y] = sum;
}

__global__ void second_of_two(const float* parts, float* y) {
  const float sum = warp_sum(threadIdx.x < 4 ? parts[blockIdx.x * 4 + threadIdx.x] : 0);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

__device__ int turn;

__global__ void waits_for_a_later_block(const float* in, float* out, int n) {
  if (thread_id() == 0) {
    while (atomicAdd(&turn, 0) == 0) {
    }
  }
  if (thread_id() < n) out[thread_id()] = in[thread_id()];
  if (blockIdx.x == 1 && threadIdx.x == 0) atomicAdd(&turn, 1);
}

// Below sm_90, CUDA's own atomicAdd is a plain load and a compare-and-swap loop.
__global__ void bf16_shared_add(const float* in, float* out, int n) {
  __shared__ __nv_bfloat16 count;
  if (threadIdx.x == 0) count = __float2bfloat16(0);
  __syncthreads();
  atomicAdd(&count, __float2bfloat16(1));
  __syncthreads();
  if (thread_id() < n && __bfloat162float(count) == 128) out[thread_id()] = in[thread_id()];
}

__global__ void relaxed_load(const float* in, float* out, int n) {
  __shared__ int top;
  if (threadIdx.x == 0) top = 0;
  __syncthreads();
  cuda::atomic_ref<int, cuda::thread_scope_block> ref(top);
  if (ref.load(cuda::memory_order_relaxed) < int(threadIdx.x)) ref.fetch_max(threadIdx.x, cuda::memory_order_relaxed);
  __syncthreads();
  if (thread_id() < n && top == 127) out[thread_id()] = in[thread_id()];
}

__global__ void tile_of_two_warps(const float* x, const float* w, float* y, int k) {
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  const float sum = cg::reduce(tile, share(x, w, k), cg::plus<float>());
  if (tile.thread_rank() == 0) y[blockIdx.x] = sum;
}

__global__ void coalesced_group(const float* in, float* out, int n) {
  const int i = thread_id();
  if (i >= n) return;
  float v = in[i];
  if (i % 3 == 0) {
    const auto group = cg::coalesced_threads();
    v = group.shfl(v, group.thread_rank());
  }
  out[i] = v;
}

__global__ void transposed_twice(const unsigned* in, unsigned* out, int) {
  unsigned v = in[threadIdx.x];
  for (int i = 0; i < 2; ++i) asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(v));
  out[threadIdx.x] = v;
}

// The loop reads one tile too many, and drops it, while another thread writes there.
__global__ void dropped_prefetch(const float* in, float* out, int n) {
  __shared__ volatile float stage[5][64];
  const int t = threadIdx.x, tiles = n / 64;
  for (int i = 0; i < 5; ++i) stage[i][t] = i < tiles ? in[i * 64 + t] : 0;
  __syncthreads();
  float next = stage[0][63 - t];
  for (int i = 0; i < tiles; ++i) {
    out[i * 64 + 63 - t] = next;
    next = stage[i + 1][63 - t];
  }
  stage[tiles][t] = 1;
}

static __device__ float same(float v) { return v; }

// nvcc gives `same` a name that changes with each compile.
template <float (*decode)(float)>
static __global__ void through(const float* in, float* out, int n) {
  if (thread_id() < n) out[thread_id()] = decode(in[thread_id()]);
}

void launch_through(const float* in, float* out, int n) { through<same><<<1, 1>>>(in, out, n); }
