// Each kernel is meant to copy `in` to `out`, or to compute y = x . W^T. Each is wrong on a GPU.
#include "common.cuh"

__global__ void empty(const void*, void*) {}

__global__ void unset_sum(const float* x, const float* w, float* y, int k) {
  float sum;
  for (int i = 0; i < k; ++i) sum = fmaf(x[i], w[blockIdx.x * k + i], sum);
  y[blockIdx.x] = sum;
}

__global__ void adds_to_output(const float* in, float* out, int n) {
  if (thread_id() < n) out[thread_id()] += in[thread_id()];
}

__device__ float parts[8][4];

// The last split sums the others' results without waiting for them.
__global__ void sums_too_early(const float* x, const float* w, float* y, int k) {
  const float sum = warp_sum(share(x, w, k));
  if (threadIdx.x != 0) return;
  parts[blockIdx.x][blockIdx.y] = sum;
  if (blockIdx.y != gridDim.y - 1) return;
  float total = 0;
  for (int s = 0; s < gridDim.y; ++s) total += parts[blockIdx.x][s];
  y[blockIdx.x] = total;
}

// The first split clears the output while the others add to it, twice each.
__global__ void clears_while_adding(const float* x, const float* w, float* y, int k) {
  const float sum = warp_sum(share(x, w, k));
  if (threadIdx.x != 0) return;
  if (blockIdx.y == 0) y[blockIdx.x] = 0;
  atomicAdd(y + blockIdx.x, sum / 2);
  atomicAdd(y + blockIdx.x, sum / 2);
}

// ptxas puts `stage` at byte 4, so its 16-byte stores are misaligned.
__global__ void stage_after_an_int(const float* in, float* out, int n) {
  __shared__ int count;
  __shared__ float stage[128];
  if (threadIdx.x == 0) count = n;
  if (threadIdx.x < 32)
    reinterpret_cast<float4*>(stage)[threadIdx.x] = reinterpret_cast<const float4*>(in)[threadIdx.x];
  __syncthreads();
  if (threadIdx.x < count) out[threadIdx.x] = stage[threadIdx.x];
}

__global__ void counts_disagree(const float* in, float* out, int n) {
  __shared__ float stage[128];
  if (threadIdx.x < 128) {
    stage[threadIdx.x] = in[threadIdx.x];
    asm volatile("bar.arrive 1, 256;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 160;" ::: "memory");
    for (int i = threadIdx.x - 128; i < n; i += 32) out[i] = stage[i];
  }
}

// Wrong only in a cache of 2^31 bytes or more.
__global__ void narrow_slot(const unsigned char* in, const long long* slots, unsigned char* cache) {
  const int slot = slots[blockIdx.x];
  if (slot >= 0) cache[slot * 128 + int(threadIdx.x)] = in[blockIdx.x * 128 + threadIdx.x];
}
