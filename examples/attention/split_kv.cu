// Decode attention in two launches. The first gives each split of the tokens its own softmax, in a workspace; the
// second merges the splits by their log-sum-exps. A warp serves one head of 32 channels.
// DEFECT: a split that has no token leaves its part of the workspace unwritten.
#include <cuda_fp16.h>

constexpr int kHead = 32;
constexpr int kPage = 16;
constexpr int kPart = kHead + 1;  // A split's output, and its log-sum-exp.

// The grid is (heads, sequences, splits).
__global__ void attend_to_split(const __half* q, const __half* k, const __half* v, const int* table, const int* lengths,
                                float* workspace, int columns, float scale) {
  const int row = blockIdx.y * gridDim.x + blockIdx.x;
  const int length = lengths[blockIdx.y];
  const int each = (length + gridDim.z - 1) / gridDim.z;
  const int first = blockIdx.z * each;
  const int end = min(first + each, length);
#ifdef DEFECT
  if (first >= end) return;
#endif
  const float query = __half2float(q[row * kHead + threadIdx.x]) * scale;
  float top = -INFINITY, sum = 0, out = 0;
  for (int token = first; token < end; ++token) {
    const size_t slot = size_t(table[blockIdx.y * columns + token / kPage]) * kPage + token % kPage;
    const size_t at = (slot * gridDim.x + blockIdx.x) * kHead + threadIdx.x;
    float score = query * __half2float(k[at]);
    for (int lanes = 16; lanes > 0; lanes /= 2) score += __shfl_xor_sync(~0U, score, lanes);
    const float new_top = fmaxf(top, score);
    const float rescale = __expf(top - new_top), weight = __expf(score - new_top);
    top = new_top;
    sum = sum * rescale + weight;
    out = out * rescale + weight * __half2float(v[at]);
  }
  float* part = workspace + (row * gridDim.z + blockIdx.z) * kPart;
  part[threadIdx.x] = sum > 0 ? out / sum : 0;
  if (threadIdx.x == 0) part[kHead] = top + logf(sum);
}

// The grid is (heads, sequences).
__global__ void merge_splits(const float* workspace, __half* output, int splits) {
  const int row = blockIdx.y * gridDim.x + blockIdx.x;
  const float* parts = workspace + row * splits * kPart;
  float top = -INFINITY, sum = 0, out = 0;
  for (int i = 0; i < splits; ++i) top = fmaxf(top, parts[i * kPart + kHead]);
  for (int i = 0; i < splits && top > -INFINITY; ++i) {
    const float weight = __expf(parts[i * kPart + kHead] - top);
    sum += weight;
    out += weight * parts[i * kPart + threadIdx.x];
  }
  output[row * kHead + threadIdx.x] = sum > 0 ? out / sum : 0.0F;
}
