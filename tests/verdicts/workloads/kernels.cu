// Each kernel is right with kWrong = false, and has one defect with kWrong = true.
#include <cooperative_groups.h>
#include <stdint.h>

// Doubles the first `n` of each row of `stride`. The defect also doubles the padding.
template <bool kWrong>
__global__ void double_rows(float* x, int n, int stride) {
  for (int i = threadIdx.x; i < (kWrong && blockIdx.x == 0 ? stride : n); i += blockDim.x)
    x[blockIdx.x * stride + i] *= 2;
}

// The cache is [page, K or V, slot, dim]. The defect writes V one slot late.
template <bool kWrong>
__global__ void write_fused(const uint16_t* k, const uint16_t* v, const int64_t* slots, uint16_t* cache,
                            int page_size) {
  const int64_t slot = slots[blockIdx.x];
  if (slot < 0) return;
  const int width = blockDim.x;
  uint16_t* page = cache + slot / page_size * 2 * page_size * width + threadIdx.x;
  page[slot % page_size * width] = k[blockIdx.x * width + threadIdx.x];
  page[(page_size + (slot + kWrong) % page_size) * width] = v[blockIdx.x * width + threadIdx.x];
}

// The defect takes every row from the first pointer.
template <bool kWrong>
__global__ void copy_rows(const float* const* from, float* const* to) {
  to[blockIdx.x][threadIdx.x] = from[kWrong ? 0 : blockIdx.x][threadIdx.x];
}

// Each block stages the part that its mirror image copies out. The defect does not wait for the grid.
template <bool kWrong>
__global__ void through_the_grid(const float* x, float* stage, float* out) {
  const int mirrored = (gridDim.x - 1 - blockIdx.x) * blockDim.x + threadIdx.x;
  stage[mirrored] = x[mirrored];
  if (!kWrong) cooperative_groups::this_grid().sync();
  out[blockIdx.x * blockDim.x + threadIdx.x] = stage[blockIdx.x * blockDim.x + threadIdx.x];
}

// The defect leaves the last value out.
template <bool kWrong>
__global__ void copy(const float* from, float* to, int n) {
  if (threadIdx.x < n - kWrong) to[threadIdx.x] = from[threadIdx.x];
}

__device__ float kept[64];
__global__ void keep(const float* x) { kept[threadIdx.x] = x[threadIdx.x]; }
__global__ void give_back(float* out) { out[threadIdx.x] = kept[threadIdx.x]; }

// It needs its input no more, and clears it.
__global__ void consume(float* x, float* out) {
  out[threadIdx.x] = x[threadIdx.x];
  x[threadIdx.x] = 0;
}

// Taking an address instantiates a template.
const void* kInstances[] = {
    reinterpret_cast<const void*>(double_rows<false>),
    reinterpret_cast<const void*>(double_rows<true>),
    reinterpret_cast<const void*>(write_fused<false>),
    reinterpret_cast<const void*>(write_fused<true>),
    reinterpret_cast<const void*>(copy_rows<false>),
    reinterpret_cast<const void*>(copy_rows<true>),
    reinterpret_cast<const void*>(through_the_grid<false>),
    reinterpret_cast<const void*>(through_the_grid<true>),
    reinterpret_cast<const void*>(copy<false>),
    reinterpret_cast<const void*>(copy<true>),
};
