#include <cassert>

#include "scenario.cuh"

__global__ void __launch_bounds__(256) use_shared(int* out, int last) {
  extern __shared__ int stage[];
  stage[last] = 7;
  *out = stage[last];
}

__global__ void greet(int number) { printf("thread %d has %d\n", threadIdx.x, number); }
__global__ void square(int* x) { *x *= *x; }
__global__ void insist(int number) { assert(number > 0); }

__global__ void count_for_long(long long* count) {
  for (*count = 0; ++*static_cast<volatile long long*>(count) != 0;) {
  }
}

SCENARIO(shared_memory_without_opt_in) { use_shared<<<1, 1, 80 << 10>>>(allocate(1), 0); }

SCENARIO(shared_memory_with_opt_in) {
  int *out = allocate(1), blocks;
  ok(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 80 << 10));
  expect(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 164 << 10) ==
         cudaErrorInvalidValue);
  cudaFuncAttributes attributes;
  ok(cudaFuncGetAttributes(&attributes, use_shared));
  expect(attributes.maxThreadsPerBlock == 256 && attributes.maxDynamicSharedSizeBytes == 80 << 10);
  ok(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, use_shared, 256, 80 << 10));
  expect(blocks == 2);
  cudaLaunchAttribute cooperative{cudaLaunchAttributeCooperative};
  cooperative.val.cooperative = 1;
  const cudaLaunchConfig_t configuration{1, 1, 80 << 10, nullptr, &cooperative, 1};
  ok(cudaLaunchKernelEx(&configuration, use_shared, out, (20 << 10) - 1));
  expect(download(out, 1)[0] == 7);
}

SCENARIO(cooperative_grid_too_large) {
  int *out = allocate(32), first = 0;
  void* arguments[] = {&out, &first};
  expect(cudaLaunchCooperativeKernel(count_from, 1000, 32, arguments) == cudaErrorCooperativeLaunchTooLarge);
}

SCENARIO(describe_the_gpu) {
  cudaDeviceProp gpu;
  ok(cudaGetDeviceProperties(&gpu, 0));
  std::printf("%s: %d.%d, %d multiprocessors of %d threads, %zu KiB shared, %zu GiB\n", gpu.name, gpu.major, gpu.minor,
              gpu.multiProcessorCount, gpu.maxThreadsPerMultiProcessor, gpu.sharedMemPerBlockOptin >> 10,
              gpu.totalGlobalMem >> 30);
  cudaFuncAttributes attributes;
  ok(cudaFuncGetAttributes(&attributes, greet));
  std::printf("PTX %d\n", attributes.ptxVersion);
  greet<<<1, 2>>>(42);
}

SCENARIO(failed_assertion) { insist<<<1, 1>>>(0); }

SCENARIO(same_fault_again_and_another) {
  int* values = allocate(4);
  for (int i = 0; i < 3; ++i) count_from<<<1, 5>>>(values, i);
  square<<<1, 1>>>(allocate(1));
  std::puts("went on");
}

SCENARIO(fault_then_crash) {
  count_from<<<1, 5>>>(allocate(4), 0);
  std::abort();
}

// It ignores the status, and reads what the call would have written.
SCENARIO(unimplemented_call) {
  int* values = allocate(1);
  cudaMemcpyFromArray(values, nullptr, 0, 0, 4, cudaMemcpyDefault);
  expect(cudaGetLastError() == cudaErrorNotSupported);
  square<<<1, 1>>>(values);
}

SCENARIO(long_kernel) { count_for_long<<<1, 1>>>(reinterpret_cast<long long*>(allocate(2))); }
