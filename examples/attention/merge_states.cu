// Merges two partial attention results by their log-sum-exps. A part that saw no key has -inf, and zeros.
// Right result: the mean of the two parts weighted by exp(lse), and 0 if both are empty.
// DEFECT: with both parts empty, -inf - -inf gives NaN.
#include <cmath>

__global__ void merge_states(const float* a, const float* a_lse, const float* b, const float* b_lse, float* out) {
  const int row = blockIdx.x, at = row * blockDim.x + threadIdx.x;
  const float top = fmaxf(a_lse[row], b_lse[row]);
#ifndef DEFECT
  if (top == -INFINITY) {
    out[at] = 0;
    return;
  }
#endif
  const float wa = expf(a_lse[row] - top), wb = expf(b_lse[row] - top);
  out[at] = (wa * a[at] + wb * b[at]) / (wa + wb);
}
