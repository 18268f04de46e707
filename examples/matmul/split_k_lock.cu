// y = x . W^T, split along k. The blocks of one tile add their sums to the cleared output, one at a time, under a lock.
// DEFECT: the lock is released with no fence, so the next holder may not see this one's sums.

constexpr int kTile = 32;

// The grid is (tiles of n, m, splits).
__global__ void split_k_matmul(const float* x, const float* w, float* y, int* locks, int n, int k) {
  const int column = blockIdx.x * kTile + threadIdx.x;
  const int each = (k + gridDim.z - 1) / gridDim.z;
  const int first = blockIdx.z * each;
  float sum = 0;
  for (int i = first; i < min(first + each, k) && column < n; ++i) sum += x[blockIdx.y * k + i] * w[column * k + i];

  int* lock = &locks[blockIdx.y * gridDim.x + blockIdx.x];
  if (threadIdx.x == 0) {
    while (atomicCAS(lock, 0, 1) != 0) continue;
    __threadfence();
  }
  __syncthreads();
  if (column < n) y[blockIdx.y * n + column] += sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
#ifndef DEFECT
  __threadfence();
#endif
  atomicExch(lock, 0);
}
