// cuBLAS's handles and GEMM calls. Not every toolkit has its header, so its enums are plain ints here.
#include <algorithm>

#include "gemm.hpp"
#include "runtime/launches.hpp"

namespace tile_verify::runtime {
namespace {

enum Status : int { kSuccess = 0, kNotInitialized = 1, kInvalidValue = 7, kExecutionFailed = 13, kNotSupported = 15 };
enum Compute : int {
  kCompute16F = 64,
  kCompute16FPedantic = 65,
  kCompute32F = 68,
  kCompute32FPedantic = 69,
  kCompute32FFast16F = 74,
  kCompute32FFastTf32 = 77
};
constexpr int kConjugateTranspose = 2;  // The last cublasOperation_t.

struct Library {
  cudaStream_t stream = nullptr;
  int math_mode = 0;
};

Handles<void*, Library>& libraries() {
  static auto& handles = *new Handles<void*, Library>;  // Never destroyed: programs call CUDA at exit.
  return handles;
}

Status call(CallBody body, const char* name = __builtin_FUNCTION()) {
  switch (call_device(body, name)) {
    case cudaSuccess: return kSuccess;
    case cudaErrorInvalidValue: return kInvalidValue;
    case cudaErrorInvalidResourceHandle: return kNotInitialized;
    case cudaErrorNotSupported: return kNotSupported;
    default: return kExecutionFailed;
  }
}

// Of alpha and beta. Older programs give a cudaDataType for the computation.
cudaDataType factor_type(int compute) {
  if (compute == kCompute16F || compute == kCompute16FPedantic || compute == CUDA_R_16F) return CUDA_R_16F;
  if (compute == kCompute32F || compute == kCompute32FPedantic || compute == CUDA_R_32F ||
      (compute >= kCompute32FFast16F && compute <= kCompute32FFastTf32)) {
    return CUDA_R_32F;
  }
  throw CannotRun("cuBLAS is implemented for computations in f32 and f16 only");
}

Matrix operand(const void* start, cudaDataType type, int column_stride, int operation = 0) {
  require(operation >= 0 && operation <= kConjugateTranspose);
  return {address_of(start), type, column_stride, operation != 0};
}

// How each matrix of a batch is found: by strides in elements, or in an array of pointers on the device.
struct Batch {
  int count = 1;
  std::optional<std::array<long long, 3>> strides = std::array<long long, 3>{};
};

Gemm member_of(Memory& memory, Gemm gemm, const Batch& batch, int index, simulator::Call on) {
  const std::array matrices{&gemm.a, &gemm.b, &gemm.c};
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    Address& start = matrices[i]->start;
    if (batch.strides) {
      start += index * (*batch.strides)[i] * element_bytes(matrices[i]->type);
    } else {
      memory.download({reinterpret_cast<std::uint8_t*>(&start), sizeof start}, start + index * sizeof start, on,
                      simulator::Purpose::Compute);
    }
  }
  return gemm;
}

struct Factors {
  const void* alpha;
  const void* beta;
  int compute;
};

void submit_gemm(Device& device, void* handle, const char* name, Gemm gemm, Factors factors, const Batch& batch) {
  const cudaStream_t stream = libraries()[handle].stream;
  require(gemm.m >= 0 && gemm.n >= 0 && gemm.k >= 0 && batch.count >= 0 && factors.alpha && factors.beta);
  require(gemm.a.column_stride >= std::max(1, gemm.a.transposed ? gemm.k : gemm.m) &&
          gemm.b.column_stride >= std::max(1, gemm.b.transposed ? gemm.n : gemm.k) &&
          gemm.c.column_stride >= std::max(1, gemm.m));
  gemm.alpha = element_value(factor_type(factors.compute), factors.alpha);
  gemm.beta = element_value(factor_type(factors.compute), factors.beta);
  if (gemm.m == 0 || gemm.n == 0 || batch.count == 0) return;
  device.recorder.record(Note{"cuBLAS's products were summed in f32, and may round otherwise on a GPU"});
  launch_work(device, name, stream, [&device, gemm, batch](simulator::Call on) {
    try {
      for (int i = 0; i < batch.count; ++i) multiply(device.memory, member_of(device.memory, gemm, batch, i, on), on);
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): a stray matrix is a fault, and no error of the call.
    }
  });
}

}  // namespace

int refuse_call(const char* name) {
  not_implemented(name);
  return kNotSupported;
}

extern "C" {

int cublasCreate_v2(void** handle) {
  return call([&](Device&) { at(handle) = libraries().add(std::make_shared<Library>()); });
}
int cublasDestroy_v2(void* handle) {
  return call([&](Device&) { libraries().remove(handle); });
}
int cublasSetStream_v2(void* handle, cudaStream_t stream) {
  return call([&](Device&) { libraries()[handle].stream = stream; });
}
int cublasGetStream_v2(void* handle, cudaStream_t* stream) {
  return call([&](Device&) { at(stream) = libraries()[handle].stream; });
}
int cublasSetMathMode(void* handle, int mode) {
  return call([&](Device&) { libraries()[handle].math_mode = mode; });
}
int cublasGetMathMode(void* handle, int* mode) {
  return call([&](Device&) { at(mode) = libraries()[handle].math_mode; });
}

// None is needed.
int cublasSetWorkspace_v2(void* handle, void* /*start*/, size_t /*size*/) {
  return call([&](Device&) { libraries().at(handle); });
}

const char* cublasGetStatusName(int status) {
  switch (status) {
    case kSuccess: return "CUBLAS_STATUS_SUCCESS";
    case kNotInitialized: return "CUBLAS_STATUS_NOT_INITIALIZED";
    case kInvalidValue: return "CUBLAS_STATUS_INVALID_VALUE";
    case kExecutionFailed: return "CUBLAS_STATUS_EXECUTION_FAILED";
    case kNotSupported: return "CUBLAS_STATUS_NOT_SUPPORTED";
    default: return "<unknown>";
  }
}

const char* cublasGetStatusString(int status) { return cublasGetStatusName(status); }

int cublasSgemm_v2(void* handle, int a_operation, int b_operation, int m, int n, int k, const float* alpha,
                   const float* a, int a_stride, const float* b, int b_stride, const float* beta, float* c,
                   int c_stride) {
  return call([&](Device& device) {
    const Gemm gemm{.m = m,
                    .n = n,
                    .k = k,
                    .a = operand(a, CUDA_R_32F, a_stride, a_operation),
                    .b = operand(b, CUDA_R_32F, b_stride, b_operation),
                    .c = operand(c, CUDA_R_32F, c_stride)};
    submit_gemm(device, handle, "cublasSgemm", gemm, {alpha, beta, kCompute32F}, {});
  });
}

int cublasGemmEx(void* handle, int a_operation, int b_operation, int m, int n, int k, const void* alpha, const void* a,
                 cudaDataType a_type, int a_stride, const void* b, cudaDataType b_type, int b_stride, const void* beta,
                 void* c, cudaDataType c_type, int c_stride, int compute, int /*algorithm*/) {
  return call([&](Device& device) {
    const Gemm gemm{.m = m,
                    .n = n,
                    .k = k,
                    .a = operand(a, a_type, a_stride, a_operation),
                    .b = operand(b, b_type, b_stride, b_operation),
                    .c = operand(c, c_type, c_stride)};
    submit_gemm(device, handle, "cublasGemmEx", gemm, {alpha, beta, compute}, {});
  });
}

int cublasGemmBatchedEx(void* handle, int a_operation, int b_operation, int m, int n, int k, const void* alpha,
                        const void* const* a, cudaDataType a_type, int a_stride, const void* const* b,
                        cudaDataType b_type, int b_stride, const void* beta, void* const* c, cudaDataType c_type,
                        int c_stride, int count, int compute, int /*algorithm*/) {
  return call([&](Device& device) {
    const Gemm gemm{.m = m,
                    .n = n,
                    .k = k,
                    .a = operand(static_cast<const void*>(a), a_type, a_stride, a_operation),
                    .b = operand(static_cast<const void*>(b), b_type, b_stride, b_operation),
                    .c = operand(static_cast<const void*>(c), c_type, c_stride)};
    submit_gemm(device, handle, "cublasGemmBatchedEx", gemm, {alpha, beta, compute}, {count, std::nullopt});
  });
}

int cublasGemmStridedBatchedEx(void* handle, int a_operation, int b_operation, int m, int n, int k, const void* alpha,
                               const void* a, cudaDataType a_type, int a_stride, long long a_step, const void* b,
                               cudaDataType b_type, int b_stride, long long b_step, const void* beta, void* c,
                               cudaDataType c_type, int c_stride, long long c_step, int count, int compute,
                               int /*algorithm*/) {
  return call([&](Device& device) {
    const Gemm gemm{.m = m,
                    .n = n,
                    .k = k,
                    .a = operand(a, a_type, a_stride, a_operation),
                    .b = operand(b, b_type, b_stride, b_operation),
                    .c = operand(c, c_type, c_stride)};
    submit_gemm(device, handle, "cublasGemmStridedBatchedEx", gemm, {alpha, beta, compute},
                {count, std::array{a_step, b_step, c_step}});
  });
}

}  // extern "C"

}  // namespace tile_verify::runtime
