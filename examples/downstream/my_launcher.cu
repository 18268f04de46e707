// A kernel and its launcher, as the project has them.
#include <cstdint>

__global__ void widen(const std::int8_t* codes, float* values, long long count) {
  const long long i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] = codes[i];
}

void launch_widen(const std::int8_t* codes, float* values, long long count) {
  widen<<<(count + 127) / 128, 128>>>(codes, values, count);
}
