// Appends tokens to a paged fp8 MLA cache. A cache row is the latent vector and then the rotary part.
// Right result: cache[slots[t]][i] = e4m3(row_t[i] / scale), saturated to +-448. A negative slot is skipped.
// DEFECT: multiplies by the scale, and does not saturate.
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cmath>
#include <cstdio>

__global__ void mla_write_fp8(const __half* latent, const __half* rotary, const long long* slots, unsigned char* cache,
                              int rank, int rope, int latent_stride, int rotary_stride, float scale) {
  const long long t = blockIdx.x, slot = slots[t];
  if (slot < 0) return;
  for (int i = threadIdx.x; i < rank + rope; i += blockDim.x) {
    const float x = __half2float(i < rank ? latent[t * latent_stride + i] : rotary[t * rotary_stride + i - rank]);
#ifdef DEFECT
    cache[slot * (rank + rope) + i] = __nv_cvt_float_to_fp8(x * scale, __NV_NOSAT, __NV_E4M3);
#else
    cache[slot * (rank + rope) + i] = __nv_cvt_float_to_fp8(x / scale, __NV_SATFINITE, __NV_E4M3);
#endif
  }
}

template <class T>
T* managed(size_t n) {
  T* p;
  cudaMallocManaged(&p, n * sizeof(T));
  return p;
}

int main() {
  constexpr int kTokens = 4, kRank = 64, kRope = 16, kRow = kRank + kRope, kSlots = 8;
  const long long where[kTokens] = {5, -1, 0, 7};
  auto *latent = managed<__half>(kTokens * kRank), *rotary = managed<__half>(kTokens * kRope);
  auto* slots = managed<long long>(kTokens);
  auto* cache = managed<unsigned char>(kSlots * kRow);
  for (int i = 0; i < kTokens * kRank; ++i) latent[i] = __float2half(std::sin(i * 0.7f) * (i % 9 ? 3 : 900));
  for (int i = 0; i < kTokens * kRope; ++i) rotary[i] = __float2half(std::cos(i * 0.3f));
  for (int t = 0; t < kTokens; ++t) slots[t] = where[t];
  int wrong = 0;
  for (const float scale : {1.0f, 0.3f}) {
    unsigned char want[kSlots * kRow];
    for (int i = 0; i < kSlots * kRow; ++i) want[i] = cache[i] = 0xA5;
    for (int t = 0; t < kTokens; ++t)
      for (int i = 0; i < kRow && where[t] >= 0; ++i) {
        const float x = __half2float(i < kRank ? latent[t * kRank + i] : rotary[t * kRope + i - kRank]);
        want[where[t] * kRow + i] = __nv_fp8_e4m3(x / scale).__x;
      }
    mla_write_fp8<<<kTokens, 32>>>(latent, rotary, slots, cache, kRank, kRope, kRank, kRope, scale);
    if (cudaDeviceSynchronize() != cudaSuccess) return 2;
    for (int i = 0; i < kSlots * kRow; ++i) wrong += cache[i] != want[i];
  }
  std::printf("%d wrong bytes\n", wrong);
  return wrong != 0;
}
