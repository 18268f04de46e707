#include "gemm.hpp"

#include <Eigen/Core>

namespace tile_verify::runtime {
namespace {

// Calls `body` with a value of the type's own.
auto with_element(cudaDataType type, const auto& body) {
  switch (type) {
    case CUDA_R_32F: return body(float{});
    case CUDA_R_16F: return body(Eigen::half{});
    case CUDA_R_16BF: return body(Eigen::bfloat16{});
    default: throw CannotRun("cuBLAS is implemented for f32, f16 and bf16 only");
  }
}

// Calls `transfer` with the address and the host's bytes of each column, or of all at once where they have no gaps.
template <class Element>
void for_each_column(const Matrix& matrix, Eigen::MatrixX<Element>& values, const auto& transfer) {
  const bool is_dense = matrix.column_stride == values.rows();
  const std::size_t bytes = sizeof(Element) * (is_dense ? values.size() : values.rows());
  for (Eigen::Index column = 0; column < (is_dense ? 1 : values.cols()); ++column) {
    transfer(matrix.start + sizeof(Element) * column * matrix.column_stride,
             std::span(reinterpret_cast<std::uint8_t*>(values.data()) + column * bytes, bytes));
  }
}

// The size is that after any transposition.
Eigen::MatrixXf read_matrix(Memory& memory, const Matrix& matrix, int rows, int columns, simulator::Call call) {
  if (matrix.transposed) std::swap(rows, columns);
  Eigen::MatrixXf values = with_element(matrix.type, [&]<class Element>(Element) -> Eigen::MatrixXf {
    Eigen::MatrixX<Element> stored(rows, columns);
    for_each_column(matrix, stored,
                    [&](Address from, auto into) { memory.download(into, from, call, simulator::Purpose::Compute); });
    return stored.template cast<float>();
  });
  if (matrix.transposed) return values.transpose();
  return values;
}

}  // namespace

std::size_t element_bytes(cudaDataType type) {
  return with_element(type, [](auto element) { return sizeof element; });
}

float element_value(cudaDataType type, const void* element) {
  return with_element(type,
                      [&](auto value) { return static_cast<float>(*static_cast<const decltype(value)*>(element)); });
}

// As in BLAS, a matrix whose factor is zero is not read.
void multiply(Memory& memory, const Gemm& gemm, simulator::Call call) {
  Eigen::MatrixXf result = Eigen::MatrixXf::Zero(gemm.m, gemm.n);
  if (gemm.beta != 0) result = gemm.beta * read_matrix(memory, gemm.c, gemm.m, gemm.n, call);
  if (gemm.alpha != 0 && gemm.k != 0) {
    const Eigen::MatrixXf a = read_matrix(memory, gemm.a, gemm.m, gemm.k, call);
    const Eigen::MatrixXf b = read_matrix(memory, gemm.b, gemm.k, gemm.n, call);
    result.noalias() += gemm.alpha * a * b;
  }
  with_element(gemm.c.type, [&]<class Element>(Element) {
    Eigen::MatrixX<Element> stored = result.cast<Element>();
    for_each_column(gemm.c, stored, [&](Address to, auto bytes) { memory.upload(to, bytes, call); });
  });
}

}  // namespace tile_verify::runtime
