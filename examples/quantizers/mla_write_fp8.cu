// Appends tokens to a paged fp8 MLA cache. A cache row is the latent vector and then the rotary part.
// Right result: cache[slots[t]][i] = e4m3(row_t[i] / scale), saturated to +-448. A negative slot is skipped.
// DEFECT: multiplies by the scale, and does not saturate.
#include <cuda_fp16.h>
#include <cuda_fp8.h>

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
