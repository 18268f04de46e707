// CUTLASS's warp-specialized GEMM for sm_90, with tensor copies and a cluster of two blocks. scripts/cutlass runs it.
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

#include <cstdio>

using cutlass::half_t;
using cutlass::arch::OpClassTensorOp;
using cutlass::arch::Sm90;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;
using Tile = cute::Shape<cute::_128, cute::_128, cute::_64>;
using Cluster = cute::Shape<cute::_2, cute::_1, cute::_1>;

using Epilogue = cutlass::epilogue::collective::CollectiveBuilder<
    Sm90, OpClassTensorOp, Tile, Cluster, cutlass::epilogue::collective::EpilogueTileAuto, float, float, float,
    RowMajor, 4, float, RowMajor, 4, cutlass::epilogue::TmaWarpSpecializedCooperative>::CollectiveOp;
using Mainloop =
    cutlass::gemm::collective::CollectiveBuilder<Sm90, OpClassTensorOp, half_t, RowMajor, 8, half_t, ColumnMajor, 8,
                                                 float, Tile, Cluster, cutlass::gemm::collective::StageCount<3>,
                                                 cutlass::gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;
using Gemm = cutlass::gemm::device::GemmUniversalAdapter<
    cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, Mainloop, Epilogue>>;

// Small integers, so that every sum is exact.
template <class T>
T* numbers(int count, int period) {
  T* values = nullptr;
  cudaMallocManaged(&values, count * sizeof(T));
  for (int i = 0; i < count; ++i) values[i] = T(i % period - period / 2);
  return values;
}

int main() {
  constexpr int m = 500, n = 328, k = 456;  // Every tile has a ragged neighbour.
  const half_t *a = numbers<half_t>(m * k, 7), *b = numbers<half_t>(n * k, 11);
  float *c = numbers<float>(m * n, 13), *d = numbers<float>(m * n, 1);
  const auto rows_of = [](int64_t length) { return cute::make_stride(length, cute::_1{}, int64_t{0}); };
  const Gemm::Arguments arguments{cutlass::gemm::GemmUniversalMode::kGemm,
                                  {m, n, k},
                                  {a, rows_of(k), b, rows_of(k)},
                                  {{2.0F, 3.0F}, c, rows_of(n), d, rows_of(n)}};
  if (Gemm().run(arguments) != cutlass::Status::kSuccess || cudaDeviceSynchronize() != cudaSuccess) return 1;

  int wrong = 0;
  for (int cell = 0; cell < m * n; ++cell) {
    int sum = 0;
    for (int i = 0; i < k; ++i) sum += ((cell / n * k + i) % 7 - 3) * ((cell % n * k + i) % 11 - 5);
    wrong += d[cell] != 2 * sum + 3 * c[cell];
  }
  std::printf("%d of %d cells are wrong\n", wrong, m * n);
  return wrong != 0;
}
