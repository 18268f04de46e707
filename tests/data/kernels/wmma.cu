// D = A B + C through CUDA's wmma, in every layout. Each kernel converts from and to floats in shared memory.
#include <cuda_bf16.h>
#include <mma.h>

using namespace nvcuda::wmma;

constexpr int kStride = 48;

template <class T, class Layout>
__device__ void stage(T* to, const float* from, int rows, int columns) {
  const bool by_rows = __is_same(Layout, row_major);
  for (int i = threadIdx.x; i < rows * columns; i += 32) {
    to[by_rows ? i / columns * kStride + i % columns : i % columns * kStride + i / columns] = T(from[i]);
  }
  __syncwarp();
}

template <int M, int N, int K, class Element, class Stored, class Sum, class Layout>
__device__ void product(const float* a, const float* b, const float* c, float* d, int stride) {
  __shared__ alignas(32) Stored a_tile[32 * kStride], b_tile[32 * kStride];
  __shared__ alignas(32) Sum c_tile[32 * kStride];
  stage<Stored, Layout>(a_tile, a, M, K);
  stage<Stored, Layout>(b_tile, b, K, N);
  stage<Sum, Layout>(c_tile, c, M, N);
  fragment<matrix_a, M, N, K, Element, Layout> x;
  fragment<matrix_b, M, N, K, Element, Layout> y;
  fragment<accumulator, M, N, K, Sum> sums;
  const bool by_rows = __is_same(Layout, row_major);
  load_matrix_sync(x, a_tile, stride);
  load_matrix_sync(y, b_tile, kStride);
  load_matrix_sync(sums, c_tile, kStride, by_rows ? mem_row_major : mem_col_major);
  mma_sync(sums, x, y, sums);
  __syncwarp();
  store_matrix_sync(c_tile, sums, kStride, by_rows ? mem_col_major : mem_row_major);
  __syncwarp();
  for (int i = threadIdx.x; i < M * N; i += 32)
    d[i] = c_tile[by_rows ? i % N * kStride + i / N : i / N * kStride + i % N];
}

#define KERNEL(name, ...)                                                                                 \
  extern "C" __global__ void name(const float* a, const float* b, const float* c, float* d, int stride) { \
    product<__VA_ARGS__>(a, b, c, d, stride);                                                             \
  }

KERNEL(f16_square, 16, 16, 16, half, half, float, row_major)
KERNEL(f16_tall, 32, 8, 16, half, half, half, col_major)
KERNEL(bf16_wide, 8, 32, 16, __nv_bfloat16, __nv_bfloat16, float, col_major)
KERNEL(tf32_square, 16, 16, 8, precision::tf32, float, float, row_major)
KERNEL(s8_wide, 8, 32, 16, signed char, signed char, int, row_major)
KERNEL(f64_small, 8, 8, 4, double, double, double, col_major)
