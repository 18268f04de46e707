// y = x . W^T by persistent blocks. Warp 1 stages 32 weights at a time in a ring of two slots, and warp 0 sums them.
// DEFECT: the slot and the phase restart with each row, though the barriers carry on from the row before.
__device__ unsigned address(void* p) { return __cvta_generic_to_shared(p); }
__device__ void arrive(unsigned long long* bar) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address(bar)) : "memory");
}
__device__ void wait(unsigned long long* bar, unsigned parity) {
  for (unsigned done = 0; !done;)
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
                 : "=r"(done)
                 : "r"(address(bar)), "r"(parity)
                 : "memory");
}

__global__ void persistent_mbarrier(const float* x, const float* w, float* y, int n, int k) {
  __shared__ unsigned long long full[2], empty[2];
  __shared__ float ring[2][32];
  const int lane = threadIdx.x % 32;
  if (threadIdx.x < 4)
    asm volatile("mbarrier.init.shared.b64 [%0], 32;" ::"r"(address(lane < 2 ? full + lane : empty + lane - 2)));
  __syncthreads();
  unsigned turn = 0;
  for (int row = blockIdx.x; row < n; row += gridDim.x) {
#ifdef DEFECT
    turn = 0;
#endif
    float sum = 0;
    for (int first = 0; first < k; first += 32, ++turn) {
      const unsigned slot = turn % 2, phase = turn / 2 % 2;
      if (threadIdx.x >= 32) {
        wait(empty + slot, phase ^ 1);
        ring[slot][lane] = w[row * k + first + lane];
        arrive(full + slot);
      } else {
        wait(full + slot, phase);
        sum += ring[slot][lane] * x[first + lane];
        arrive(empty + slot);
      }
    }
    for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
    if (threadIdx.x == 0) y[row] = sum;
  }
}
