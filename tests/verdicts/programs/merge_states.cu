// Merges two partial attention results by their log-sum-exps. A part that saw no key has -inf, and zeros.
// Right result: the mean of the two parts weighted by exp(lse), and 0 if both are empty.
// DEFECT: with both parts empty, -inf - -inf gives NaN.
#include <cmath>
#include <cstdio>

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

template <class T>
T* managed(size_t n) {
  T* p;
  cudaMallocManaged(&p, n * sizeof(T));
  return p;
}

int main() {
  constexpr int kRows = 4, kDim = 32;
  auto *a = managed<float>(kRows * kDim), *b = managed<float>(kRows * kDim), *out = managed<float>(kRows * kDim);
  auto *a_lse = managed<float>(kRows), *b_lse = managed<float>(kRows);
  for (int i = 0; i < kRows * kDim; ++i) {
    const int r = i / kDim;
    a_lse[r] = r & 1 ? -INFINITY : 0.5f;
    b_lse[r] = r & 2 ? -INFINITY : 1.5f;
    a[i] = r & 1 ? 0 : std::sin(i);
    b[i] = r & 2 ? 0 : std::cos(i);
  }
  merge_states<<<kRows, kDim>>>(a, a_lse, b, b_lse, out);
  if (cudaDeviceSynchronize() != cudaSuccess) return 2;
  int wrong = 0;
  for (int i = 0; i < kRows * kDim; ++i) {
    const double wa = std::exp(a_lse[i / kDim]), wb = std::exp(b_lse[i / kDim]);
    wrong += !(std::fabs(out[i] - (wa + wb > 0 ? (wa * a[i] + wb * b[i]) / (wa + wb) : 0)) < 1e-5);
  }
  std::printf("%d wrong values\n", wrong);
  return wrong != 0;
}
