#pragma once

__device__ int thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

// This thread's share of row blockIdx.x of x . W^T, where k is split among blockIdx.y and the threads.
__device__ float share(const float* x, const float* w, int k) {
  float sum = 0;
  for (int i = blockIdx.y * blockDim.x + threadIdx.x; i < k; i += gridDim.y * blockDim.x)
    sum += x[i] * w[blockIdx.x * k + i];
  return sum;
}

__device__ float warp_sum(float v) {
  for (int step = 16; step; step /= 2) v += __shfl_xor_sync(~0u, v, step);
  return v;
}
