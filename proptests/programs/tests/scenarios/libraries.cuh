// With NVIDIA's own headers for cuBLAS and NVRTC, which not every toolkit has.
#include <cublas_v2.h>
#include <cuda.h>
#include <nvrtc.h>

#include "scenario.cuh"

template <class T>
T* upload(const std::vector<T>& values) {
  T* on_device;
  ok(cudaMalloc(&on_device, values.size() * sizeof(T)));
  ok(cudaMemcpy(on_device, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return on_device;
}

template <class T>
std::vector<float> floats_at(const T* on_device, size_t count) {
  std::vector<T> values(count);
  ok(cudaMemcpy(values.data(), on_device, count * sizeof(T), cudaMemcpyDeviceToHost));
  return {values.begin(), values.end()};
}

cublasHandle_t new_cublas() {
  cublasHandle_t handle;
  ok(cublasCreate(&handle));
  return handle;
}

SCENARIO(gemm_values) {
  const cublasHandle_t handle = new_cublas();
  const float two = 2, one = 1, zero = 0;
  float *a = upload<float>({1, 2, -9, 3, 4}), *b = upload<float>({5, 6, 7, 8}), *c = upload<float>({1, 1, -9, 1, 1});
  ok(cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, 2, 2, 2, &two, a, 3, b, 2, &one, c, 3));
  expect(floats_at(c, 5) == std::vector<float>{35, 79, -9, 47, 107});
  expect(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &two, a, 1, b, 2, &one, c, 3) ==
         CUBLAS_STATUS_INVALID_VALUE);

  const half half_one = 1, half_zero = 0;
  half *rows = upload<half>({1, 2, 3, 4}), *out = reinterpret_cast<half*>(allocate(1));
  ok(cublasGemmStridedBatchedEx(handle, CUBLAS_OP_N, CUBLAS_OP_T, 1, 1, 2, &half_one, rows, CUDA_R_16F, 1, 2, rows,
                                CUDA_R_16F, 1, 0, &half_zero, out, CUDA_R_16F, 1, 1, 2, CUBLAS_COMPUTE_16F,
                                CUBLAS_GEMM_DEFAULT));
  expect(floats_at(out, 2) == std::vector<float>{5, 11});

  nv_bfloat16* wide = upload<nv_bfloat16>({3, 5});
  ok(cublasGemmBatchedEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, upload<void*>({wide + 1, wide}), CUDA_R_16BF,
                         1, upload<void*>({wide + 1, wide + 1}), CUDA_R_16BF, 1, &zero, upload<void*>({c, c + 1}),
                         CUDA_R_32F, 1, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  expect(floats_at(c, 2) == std::vector<float>{25, 15});
}

void square(const float* a, float beta) {
  const float one = 1;
  ok(cublasGemmEx(new_cublas(), CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, a, CUDA_R_32F, 2, a, CUDA_R_32F, 2, &beta,
                  allocate(4), CUDA_R_32F, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

SCENARIO(gemm_past_the_end) { square(upload<float>({1, 2, 3}), 0); }
SCENARIO(gemm_adds_unwritten) { square(upload<float>({1, 2, 3, 4}), 1); }
SCENARIO(other_cublas_call) { cublasDscal(new_cublas(), 0, nullptr, nullptr, 1); }

SCENARIO(compiled_at_run_time) {
  nvrtcProgram program;
  const char* option = "-arch=compute_80";
  ok(nvrtcCreateProgram(&program, "extern \"C\" __global__ void store(int* to) { *to = 11; }", "store.cu", 0, nullptr,
                        nullptr));
  ok(nvrtcCompileProgram(program, 1, &option));
  size_t size;
  ok(nvrtcGetPTXSize(program, &size));
  std::string ptx(size, 0);
  ok(nvrtcGetPTX(program, ptx.data()));
  int* out = allocate(1);
  CUlibrary library;
  CUkernel kernel;
  ok(cuLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  ok(cuLibraryGetKernel(&kernel, library, "store"));
  void* argument = &out;
  ok(cudaLaunchKernel(static_cast<const void*>(kernel), 1, 1, &argument));
  expect(download(out, 1)[0] == 11);
}
