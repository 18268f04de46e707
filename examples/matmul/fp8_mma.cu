// y = x . W^T in e4m3, on tensor cores. A warp has 16 rows and 8 columns. On sm_89 its sums keep 13 fraction bits.
#include <cstdint>

extern "C" __global__ void fp8_matmul(const uint32_t* x, const uint32_t* w, float* y, int m, int n, int k) {
  const int words = k / 4;
  const int row = blockIdx.y * 16 + threadIdx.x / 4, column = blockIdx.x * 8 + threadIdx.x / 4;
  const auto word = [&](const uint32_t* matrix, int line, int lines, int at) {
    return line < lines ? matrix[line * words + at] : 0;
  };
  float sums[4] = {};
#ifdef DEFECT
  const int end = words / 16 * 16;
#else
  const int end = words;
#endif
  for (int at = threadIdx.x % 4; at < end; at += 8) {
    asm("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(word(x, row, m, at)), "r"(word(x, row + 8, m, at)), "r"(word(x, row, m, at + 4)),
          "r"(word(x, row + 8, m, at + 4)), "r"(word(w, column, n, at)), "r"(word(w, column, n, at + 4)));
  }
  for (int i = 0; i < 4; ++i) {
    const int own_row = row + i / 2 * 8, own_column = blockIdx.x * 8 + threadIdx.x % 4 * 2 + i % 2;
    if (own_row < m && own_column < n) y[own_row * n + own_column] = sums[i];
  }
}
