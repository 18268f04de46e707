// Causal attention for new tokens, packed by running totals, over a paged cache that holds a prefix and the new tokens.
// A warp serves one query and one head of 32 channels. It also writes the log-sum-exp, as [head, token].
// Defects: TOP_LEFT counts a query's position from the start, and not from the end of the prefix. FUTURE lets a query
// see the token after it. ONE_PAGE looks a page up once for a tile of two.
#include <cuda_fp16.h>

constexpr int kHead = 32;
constexpr int kPage = 8;

// The grid is (query heads, the most queries of a sequence, sequences).
__global__ void prefill(const __half* q, const __half* k, const __half* v, const int* table, const int* lengths,
                        const int* query_starts, __half* output, float* lse, int kv_heads, int columns, float scale) {
  const int sequence = blockIdx.z;
  const int queries = query_starts[sequence + 1] - query_starts[sequence];
  if (blockIdx.y >= queries) return;
  const int own = query_starts[sequence] + blockIdx.y;
  const int kv_head = blockIdx.x / (gridDim.x / kv_heads);
  int end = lengths[sequence] - queries + blockIdx.y + 1;
#if defined(TOP_LEFT)
  end = blockIdx.y + 1;
#elif defined(FUTURE)
  end = min(end + 1, lengths[sequence]);
#endif
  const size_t row = (size_t(own) * gridDim.x + blockIdx.x) * kHead + threadIdx.x;
  const float query = __half2float(q[row]) * scale;
  float top = -INFINITY, sum = 0, out = 0;
  for (int token = 0; token < end; ++token) {
#ifdef ONE_PAGE
    const int column = token / (2 * kPage) * 2;
#else
    const int column = token / kPage;
#endif
    const size_t slot = size_t(table[sequence * columns + column]) * kPage + token % kPage;
    const size_t at = (slot * kv_heads + kv_head) * kHead + threadIdx.x;
    float score = query * __half2float(k[at]);
    for (int lanes = 16; lanes > 0; lanes /= 2) score += __shfl_xor_sync(~0U, score, lanes);
    const float new_top = fmaxf(top, score);
    const float rescale = __expf(top - new_top), weight = __expf(score - new_top);
    top = new_top;
    sum = sum * rescale + weight;
    out = out * rescale + weight * __half2float(v[at]);
  }
  output[row] = out / sum;
  if (threadIdx.x == 0) lse[blockIdx.x * query_starts[gridDim.z] + own] = top + __logf(sum);
}
