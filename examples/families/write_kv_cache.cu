// Writes each new token's key and value into paged caches of two layouts:
// K is [page, head, dim / 8, slot, 8], and V is [page, head, dim, slot].
#include <stdint.h>

namespace cache {

#ifdef DEFECT
using Offset = uint32_t;  // Wraps in a cache of more than 2^32 values, onto another sequence's page.
#else
using Offset = int64_t;
#endif

constexpr int kLine = 8;  // 16-bit values in 16 bytes.

// One block a token. `key` and `value` point into a fused QKV projection, so their rows are `row_stride` apart.
__global__ void write_kv(const uint16_t* __restrict__ key, const uint16_t* __restrict__ value, int64_t row_stride,
                         const int64_t* __restrict__ slot_mapping, uint16_t* __restrict__ key_cache,
                         uint16_t* __restrict__ value_cache, int width, int page_size) {
  const int64_t slot_id = slot_mapping[blockIdx.x];
  if (slot_id < 0) return;  // Padding, as under a CUDA graph.

  const Offset page_start = static_cast<Offset>(slot_id / page_size) * width * page_size;
  const int slot = static_cast<int>(slot_id % page_size);
  const int64_t row = blockIdx.x * row_stride;
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    key_cache[page_start + (i / kLine * page_size + slot) * kLine + i % kLine] = key[row + i];
    value_cache[page_start + i * page_size + slot] = value[row + i];
  }
}

}  // namespace cache
