// An operator that also calls PyTorch's own, from C++.
#include <ATen/core/Tensor.h>
#include <torch/library.h>

void launch_row_sums(const float* rows, float* sums, int count, bool has_defect);

static at::Tensor row_sums(const at::Tensor& matrix, int64_t count, bool has_defect) {
  const at::Tensor rows = matrix.contiguous();
  at::Tensor sums = rows.new_zeros({count});
  launch_row_sums(rows.const_data_ptr<float>(), sums.mutable_data_ptr<float>(), static_cast<int>(count), has_defect);
  return sums;
}

TORCH_LIBRARY(example, library) { library.def("row_sums", row_sums); }
