// Four kernels, in the part of CUDA C that is also OpenCL C, so that the simulator and its peers run the same source.
#ifdef __OPENCL_VERSION__
#define KERNEL __kernel void
#define GLOBAL __global
#define SHARED __local
#define THREAD(axis) ((int)get_local_id(axis))
#define BLOCK(axis) ((int)get_group_id(axis))
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define HALF_AT(bytes) vload_half(0, (__global const half*)(bytes))
#else
#include <cuda_fp16.h>
#define KERNEL extern "C" __global__ void
#define GLOBAL
#define SHARED __shared__
#define THREAD(axis) ((int)((axis) == 0 ? threadIdx.x : threadIdx.y))
#define BLOCK(axis) ((int)((axis) == 0 ? blockIdx.x : blockIdx.y))
#define SYNC() __syncthreads()
#define HALF_AT(bytes) __half2float(*(const __half*)(bytes))
#endif

// c = a . b, each 256 by 256, in tiles of 16 by 16.
KERNEL matmul(GLOBAL const float* a, GLOBAL const float* b, GLOBAL float* c) {
  SHARED float a_tile[16][16];
  SHARED float b_tile[16][16];
  const int x = THREAD(0), y = THREAD(1), row = BLOCK(1) * 16 + y, column = BLOCK(0) * 16 + x;
  float sum = 0;
  for (int start = 0; start < 256; start += 16) {
    a_tile[y][x] = a[row * 256 + start + x];
    b_tile[y][x] = b[(start + y) * 256 + column];
    SYNC();
    for (int k = 0; k < 16; ++k) sum += a_tile[y][k] * b_tile[k][x];
    SYNC();
  }
  c[row * 256 + column] = sum;
}

// A block copies one token of 1,024 f16 values, from pages of 16 tokens, to f32.
KERNEL gather(GLOBAL const unsigned char* pool, GLOBAL const int* table, GLOBAL float* out) {
  const int token = BLOCK(0), slot = table[token / 16] * 16 + token % 16;
  for (int i = THREAD(0); i < 1024; i += 128) out[token * 1024 + i] = HALF_AT(pool + 2 * (slot * 1024 + i));
}

// y = W . x, where a row of W is 16 of GGUF's Q4_K blocks. A block of 64 threads has one row.
KERNEL q4_k_matvec(GLOBAL const unsigned char* w, GLOBAL const float* x, GLOBAL float* y) {
  SHARED float sums[64];
  const int t = THREAD(0), group = t / 8;
  float sum = 0;
  for (int i = 0; i < 16; ++i) {
    GLOBAL const unsigned char* block = w + (BLOCK(0) * 16 + i) * 144;
    GLOBAL const unsigned char* packed = block + 4 + group % 4;
    const int scale = group < 4 ? packed[0] & 63 : (packed[8] & 15) | (packed[0] >> 6) << 4;
    const int least = group < 4 ? packed[4] & 63 : packed[8] >> 4 | (packed[4] >> 6) << 4;
    const float step = HALF_AT(block) * scale, base = HALF_AT(block + 2) * least;
    const unsigned codes = ((GLOBAL const unsigned*)(block + 16))[group / 2 * 8 + t % 8] >> group % 2 * 4;
    for (int j = 0; j < 4; ++j) sum += (step * (codes >> 8 * j & 15) - base) * x[i * 256 + t * 4 + j];
  }
  sums[t] = sum;
  for (int half_of = 32; half_of > 0; half_of /= 2) {
    SYNC();
    if (t < half_of) sums[t] += sums[t + half_of];
  }
  if (t == 0) y[BLOCK(0)] = sums[0];
}

// A block of 256 threads sums 4,096 values.
KERNEL reduce(GLOBAL const float* x, GLOBAL float* y) {
  SHARED float sums[256];
  const int t = THREAD(0);
  float sum = 0;
  for (int i = t; i < 4096; i += 256) sum += x[BLOCK(0) * 4096 + i];
  sums[t] = sum;
  for (int half_of = 128; half_of > 0; half_of /= 2) {
    SYNC();
    if (t < half_of) sums[t] += sums[t + half_of];
  }
  if (t == 0) y[BLOCK(0)] = sums[0];
}

// A block of 256 threads copies 1,024 values.
KERNEL copy(GLOBAL const float* x, GLOBAL float* y) {
  for (int i = THREAD(0); i < 1024; i += 256) y[BLOCK(0) * 1024 + i] = x[BLOCK(0) * 1024 + i];
}
