// Quantizes rows of f32 to MXFP4, a warp for each group of 32, and writes the scales in tiles of 32 rows by 8.
// Right result: scale = 2^(floor(log2(absmax)) - 2) as e8m0, and codes = e2m1(x / scale), two to a byte.
// The scale of row r, group g is at (r / 32) * 32 * round_up(groups, 8) + (g / 8) * 256 + (g % 8) * 32 + r % 32.
// DEFECT: steps from one band of 32 rows to the next by the unpadded number of groups.
#include <cuda_fp4.h>
#include <cmath>
#include <cstdio>

__global__ void mxfp4_quantize(const float* x, unsigned char* codes, unsigned char* scales, int groups) {
  const int g = blockIdx.x, r = blockIdx.y, at = (r * groups + g) * 32 + threadIdx.x;
  float top = fabsf(x[at]);
  for (int step = 16; step; step /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, step));
  const int biased = max(__float_as_int(top) >> 23, 3) - 2;
  const unsigned code = __nv_cvt_float_to_fp4(x[at] / __int_as_float(biased << 23), __NV_E2M1, cudaRoundNearest);
  const unsigned next = __shfl_down_sync(~0u, code, 1);
  if (threadIdx.x % 2 == 0) codes[at / 2] = code | next << 4;
#ifdef DEFECT
  const int width = groups;
#else
  const int width = (groups + 7) / 8 * 8;
#endif
  if (threadIdx.x == 0) scales[r / 32 * 32 * width + g / 8 * 256 + g % 8 * 32 + r % 32] = biased;
}

template <class T>
T* managed(size_t n) {
  T* p;
  cudaMallocManaged(&p, n * sizeof(T));
  return p;
}

int main() {
  int wrong = 0;
  for (const int groups : {8, 3}) {
    const int rows = 40, n = rows * groups * 32, width = (groups + 7) / 8 * 8;
    auto* x = managed<float>(n);
    auto *codes = managed<unsigned char>(n / 2), *scales = managed<unsigned char>(64 * width);
    for (int i = 0; i < n; ++i) x[i] = std::ldexp(std::sin(i * 0.37f), i / 32 % 11 - 5);
    for (int i = 0; i < 64 * width; ++i) scales[i] = 0;
    mxfp4_quantize<<<dim3(groups, rows), 32>>>(x, codes, scales, groups);
    if (cudaDeviceSynchronize() != cudaSuccess) return 2;
    for (int r = 0; r < rows; ++r)
      for (int g = 0; g < groups; ++g) {
        const int first = (r * groups + g) * 32;
        float top = 0;
        for (int i = first; i < first + 32; ++i) top = std::fmax(top, std::fabs(x[i]));
        const int power = std::ilogb(top) - 2;
        wrong += scales[r / 32 * 32 * width + g / 8 * 256 + g % 8 * 32 + r % 32] != power + 127;
        for (int i = first; i < first + 32; ++i)
          wrong += (codes[i / 2] >> i % 2 * 4 & 15) != __nv_fp4_e2m1(std::ldexp(x[i], -power)).__x;
      }
  }
  std::printf("%d wrong codes and scales\n", wrong);
  return wrong != 0;
}
