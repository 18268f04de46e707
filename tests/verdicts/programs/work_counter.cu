// y = x . W^T by persistent blocks, which draw their rows from a counter in a workspace.
// Right result: every row of y, whichever block runs first. The host zeroes the counter before the launch.
// DEFECT: the host leaves the counter as it was allocated, and block 0 zeroes it while others may already draw from it.
#include <cstdio>

__global__ void work_counter(const float* x, const float* w, float* y, int* counter, int n, int k) {
#ifdef DEFECT
  if (blockIdx.x == 0 && threadIdx.x == 0) *counter = 0;
#endif
  for (;;) {
    int row = 0;
    if (threadIdx.x == 0) row = atomicAdd(counter, 1);
    row = __shfl_sync(~0u, row, 0);
    if (row >= n) return;
    float sum = 0;
    for (int i = threadIdx.x; i < k; i += 32) sum += x[i] * w[(long long)row * k + i];
    for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
    if (threadIdx.x == 0) y[row] = sum;
  }
}

template <class T>
T* managed(size_t n) {
  T* p;
  cudaMallocManaged(&p, n * sizeof(T));
  return p;
}

int main() {
  constexpr int kN = 20, kK = 48;
  auto *x = managed<float>(kK), *w = managed<float>(kN * kK), *y = managed<float>(kN);
  auto* counter = managed<int>(1);
  for (int i = 0; i < kK; ++i) x[i] = i % 5 - 2;
  for (int i = 0; i < kN * kK; ++i) w[i] = i % 7 - 3;
  *counter = -1000;  // What an earlier user of the memory left there.
#ifndef DEFECT
  *counter = 0;
#endif
  work_counter<<<4, 32>>>(x, w, y, counter, kN, kK);
  if (cudaDeviceSynchronize() != cudaSuccess) return 2;
  int wrong = 0;
  for (int row = 0; row < kN; ++row) {
    float sum = 0;
    for (int i = 0; i < kK; ++i) sum += x[i] * w[row * kK + i];
    wrong += y[row] != sum;
  }
  std::printf("%d wrong rows\n", wrong);
  return wrong != 0;
}
