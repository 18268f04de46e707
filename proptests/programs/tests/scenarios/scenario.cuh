// Small CUDA programs in one binary, each chosen by its name. One exits 0 if all its own checks hold.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

inline std::map<std::string, void (*)()> scenarios;

#define SCENARIO(name)                                                \
  void name();                                                        \
  const bool name##_is_known = scenarios.emplace(#name, name).second; \
  void name()

inline void expect(bool holds, int line = __builtin_LINE(), const char* file = __builtin_FILE()) {
  if (!holds) std::printf("%s:%d does not hold\n", file, line), std::exit(9);
}

template <class Status>
void ok(Status status, int line = __builtin_LINE(), const char* file = __builtin_FILE()) {
  expect(status == Status{}, line, file);
}

inline int* allocate(size_t count) {
  int* on_device;
  ok(cudaMalloc(&on_device, count * sizeof(int)));
  return on_device;
}

inline std::vector<int> download(const int* on_device, size_t count) {
  std::vector<int> values(count);
  ok(cudaMemcpy(values.data(), on_device, count * sizeof(int), cudaMemcpyDeviceToHost));
  return values;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream;
  ok(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline void order(cudaStream_t first, cudaStream_t second) {
  cudaEvent_t event;
  ok(cudaEventCreate(&event));
  ok(cudaEventRecord(event, first));
  ok(cudaStreamWaitEvent(second, event));
  ok(cudaEventDestroy(event));
}

__global__ void count_from(int* out, int first) { out[threadIdx.x] = first + threadIdx.x; }
__global__ void doubled(const int* in, int* out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }
