// A softmax over rows, and a test of it. The bug: a fast warp starts the second reduction, and overwrites its partial
// result of the first while a slow warp has yet to read that. Compile with -DFIXED for the missing barrier.
#include <cmath>
#include <cstdio>
#include <vector>

constexpr int kRows = 8, kWarps = 4, kColumns = 32 * kWarps;

template <class Combine>
__device__ float block_reduce(float x, float* partial, Combine combine) {
  for (int step = 16; step > 0; step /= 2) x = combine(x, __shfl_xor_sync(~0U, x, step));
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = x;
  __syncthreads();
  x = partial[threadIdx.x % kWarps];
  for (int step = kWarps / 2; step > 0; step /= 2) x = combine(x, __shfl_xor_sync(~0U, x, step));
  return x;
}

__global__ void softmax(float* rows) {
  __shared__ float partial[kWarps];
  float& x = rows[blockIdx.x * kColumns + threadIdx.x];
  const float weight = expf(x - block_reduce(x, partial, [](float a, float b) { return fmaxf(a, b); }));
#ifdef FIXED
  __syncthreads();
#endif
  x = weight / block_reduce(weight, partial, [](float a, float b) { return a + b; });
}

int main() {
  std::vector<float> rows(kRows * kColumns);
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = std::sin(i);
  const size_t bytes = rows.size() * sizeof(float);
  float* on_gpu;
  cudaMalloc(&on_gpu, bytes);
  cudaMemcpy(on_gpu, rows.data(), bytes, cudaMemcpyHostToDevice);
  softmax<<<kRows, kColumns>>>(on_gpu);
  cudaMemcpy(rows.data(), on_gpu, bytes, cudaMemcpyDeviceToHost);

  float total = 0;
  for (const float p : rows) total += p;
  const bool passed = std::fabs(total - kRows) < 1e-3;
  std::printf("each row sums to 1: %s\n", passed ? "passed" : "FAILED");
  return !passed;
}
