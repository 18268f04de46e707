// C = alpha op(A) op(B) + beta C, on matrices in device memory, whose reads and writes are checked.
#pragma once

#include <library_types.h>

#include "runtime/memory.hpp"

namespace tile_verify::runtime {

// By columns.
struct Matrix {
  Address start = 0;
  cudaDataType type = CUDA_R_32F;
  int column_stride = 0;  // In elements.
  bool transposed = false;
};

struct Gemm {
  int m = 0;
  int n = 0;
  int k = 0;
  float alpha = 1;
  float beta = 0;
  Matrix a;
  Matrix b;
  Matrix c;
};

std::size_t element_bytes(cudaDataType type);  // Throws CannotRun unless it is f32, f16 or bf16.
float element_value(cudaDataType type, const void* element);

// It sums in f32, and rounds once.
void multiply(Memory& memory, const Gemm& gemm, simulator::Call call);

}  // namespace tile_verify::runtime
