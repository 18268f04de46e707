// A grouped matmul for a mixture of experts. The choices (token * top_k + j) come sorted by expert, and padded to whole
// blocks. Each adds its weighted product to its token's row of the cleared output.
// Defects: ROW_OF_CHOICE takes a choice's token by the wrong divisor. PADDING takes the padding for a choice.
// FIRST_WEIGHT gives each of a token's choices the weight of the first.

constexpr int kBlock = 4;

// The grid is the most blocks that there can be, and a block is (32, kBlock).
__global__ void routed_matmul(const float* x, const float* w, const float* weights, const int* sorted_choices,
                              const int* block_experts, const int* padded_count, float* y, int m, int n, int k,
                              int top_k) {
  if (blockIdx.x * kBlock >= *padded_count) return;
  const int choice = sorted_choices[blockIdx.x * kBlock + threadIdx.y];
#ifdef PADDING
  if (choice > m * top_k) return;
#else
  if (choice >= m * top_k) return;
#endif
  const int token = choice / top_k;
#ifdef ROW_OF_CHOICE
  const float* row = x + choice % m * k;
#else
  const float* row = x + token * k;
#endif
#ifdef FIRST_WEIGHT
  const float weight = weights[token * top_k];
#else
  const float weight = weights[choice];
#endif
  for (int column = threadIdx.x; column < n; column += 32) {
    const float* expert = w + (size_t(block_experts[blockIdx.x]) * n + column) * k;
    float sum = 0;
    for (int i = 0; i < k; ++i) sum += row[i] * expert[i];
    atomicAdd(&y[token * n + column], weight * sum);
  }
}
