// One block sums a row. The defect is a missing barrier.
template <bool kHasDefect>
__global__ void row_sums(const float* rows, float* sums) {
  __shared__ float row[64];
  row[threadIdx.x] = rows[blockIdx.x * 64 + threadIdx.x];
  if (!kHasDefect) __syncthreads();
  if (threadIdx.x != 0) return;
  for (const float value : row) sums[blockIdx.x] += value;
}

void launch_row_sums(const float* rows, float* sums, int count, bool has_defect) {
  (has_defect ? row_sums<true> : row_sums<false>)<<<count, 64>>>(rows, sums);
}
