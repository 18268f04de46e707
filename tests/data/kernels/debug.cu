// What nvcc -G makes of cooperative groups, virtual functions and printf.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cstdio>

namespace cg = cooperative_groups;

extern "C" __global__ void groups(unsigned* out) {
  const auto block = cg::this_thread_block();
  const unsigned t = block.thread_rank();
  unsigned value = cg::reduce(cg::tiled_partition<16>(block), t, cg::plus<unsigned>());
  if (t % 3 == 0) value += 1000 * cg::coalesced_threads().shfl(t, 2);
  block.sync();
  out[t] = value;
}

struct Shape {
  __device__ virtual unsigned area(unsigned side) const { return side; }
};

struct Square : Shape {
  __device__ unsigned area(unsigned side) const override { return side * side; }
};

extern "C" __global__ void virtual_call(unsigned* out) {
  const Shape line;
  const Square square;
  out[threadIdx.x] = (threadIdx.x % 2 == 0 ? &line : &square)->area(threadIdx.x);
}

extern "C" __global__ void prints(unsigned* out) {
  const int t = threadIdx.x;
  out[t] = printf("%d|%5.2f|%-4s|%c|%#llx|%03hhu|%*e|%+.3d|%p|100%%\n", -t, 1.5f * t, "ab", 'x' + t, 1ULL << 40, 257,
                  14, 0.25, 7, nullptr);
}
