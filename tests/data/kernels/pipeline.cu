// C[128, 64] = A[128, k] B[64, k]^T on Hopper, by a cluster of two blocks. In each, one warp feeds a ring of two stages
// with tensor copies, and a warpgroup multiplies. Each block fetches half of B's tile for both.
#include <cuda.h>

enum Defect {
  kNone,
  kNoWaitForTheStage,
  kParityNeverFlips,
  kReleasesBeforeTheProductEnds,
  kIgnoresTheOtherBlock,
  kExpectsTooMany,
  kExpectsTooFew,
  kNeverReleases,
  kUsesSumsTooSoon,
  kNoProxyFence,
  kReusesTheOutputStage,
  kStartsTooSoon,
  kExitsTooSoon,
};

constexpr unsigned kTileBytes = 64 * 64 * 2;

struct Shared {
  alignas(1024) char a[2][kTileBytes];
  char b[2][kTileBytes];
  float c[64][64];
  unsigned long long full[2], empty[2];
};

__device__ unsigned address(const void* p) { return __cvta_generic_to_shared(p); }

__device__ void wait(void* barrier, unsigned parity) {
  asm volatile(
      "{.reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again;}" ::"r"(address(barrier)),
      "r"(parity)
      : "memory");
}

__device__ void arrive_in(unsigned rank, void* barrier) {
  asm volatile(
      "{.reg .b32 at; mapa.shared::cluster.u32 at, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [at];}" ::"r"(
          address(barrier)),
      "r"(rank)
      : "memory");
}

__device__ void synchronize_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

template <Defect D>
__device__ void produce(Shared& s, const CUtensorMap& a, const CUtensorMap& b, int tiles) {
  const int rank = blockIdx.x;
  for (int tile = 0; tile < tiles; ++tile) {
    const int slot = tile % 2;
    wait(&s.empty[slot], tile / 2 % 2 ^ 1);
    const unsigned bytes = 2 * kTileBytes + (D == kExpectsTooMany ? 16 : D == kExpectsTooFew ? -kTileBytes : 0);
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(address(&s.full[slot])), "r"(bytes)
                 : "memory");
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::"r"(
            address(s.a[slot])),
        "l"(&a), "r"(64 * tile), "r"(64 * rank), "r"(address(&s.full[slot]))
        : "memory");
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
        " [%0], [%1, {%2, %3}], [%4], 3;" ::"r"(address(s.b[slot] + rank * kTileBytes / 2)),
        "l"(&b), "r"(64 * tile), "r"(32 * rank), "r"(address(&s.full[slot]))
        : "memory");
  }
}

// Eight rows are 1,024 bytes, under the 128-byte swizzle.
__device__ unsigned long long descriptor(const void* tile) {
  return 1ULL << 62 | 64ULL << 32 | (address(tile) & 0x3FFFF) >> 4;
}

#define EIGHT(d, i)                                                                                           \
  "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), \
      "+f"(d[i + 7])
#define SUMS(d) EIGHT(d, 0), EIGHT(d, 8), EIGHT(d, 16), EIGHT(d, 24)

template <Defect D>
__device__ void consume(Shared& s, float (&sums)[32], int tiles) {
  for (int tile = 0; tile < tiles; ++tile) {
    const int slot = tile % 2;
    if (D != kNoWaitForTheStage || tile != 1) wait(&s.full[slot], D == kParityNeverFlips ? 0 : tile / 2 % 2);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    for (int byte = 0; byte < 128; byte += 32) {
      asm volatile(
          "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, "
          "%12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, "
          "%32, %33, 1, 1, 1, 0, 0;"
          : SUMS(sums)
          : "l"(descriptor(s.a[slot] + byte)), "l"(descriptor(s.b[slot] + byte)));
    }
    // One product stays in flight, and the stage of the one before is released.
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned %32;"
                 : SUMS(sums)
                 : "n"(D == kReleasesBeforeTheProductEnds ? 2 : 1)
                 : "memory");
    const bool releases = D == kIgnoresTheOtherBlock ? threadIdx.x == blockIdx.x : threadIdx.x < 2;
    if (tile > 0 && releases && D != kNeverReleases) arrive_in(threadIdx.x, &s.empty[slot ^ 1]);
  }
  if (D != kUsesSumsTooSoon) asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS(sums)::"memory");
}

template <Defect D>
__device__ void store(Shared& s, const float (&sums)[32], float* c) {
  const int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
#pragma unroll
  for (int i = 0; i < 32; ++i) s.c[row + i / 2 % 2 * 8][i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2] = sums[i];
  if (D != kNoProxyFence) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  asm volatile("bar.sync 1, 128;" ::: "memory");
  if (threadIdx.x != 0) return;
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 16384; cp.async.bulk.commit_group;" ::"l"(
                   c + blockIdx.x * 64 * 64),
               "r"(address(s.c))
               : "memory");
  if (D != kReusesTheOutputStage) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
  s.c[0][0] = -1;
}

template <int D>
__global__ void __cluster_dims__(2)
    pipeline(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, float* c, int tiles) {
  extern __shared__ Shared shared[];
  Shared& s = shared[0];
  if (threadIdx.x < 2) {
    asm volatile(
        "mbarrier.init.shared.b64 [%0], 1; mbarrier.init.shared.b64 [%1], %2;" ::"r"(address(&s.full[threadIdx.x])),
        "r"(address(&s.empty[threadIdx.x])), "r"(D == kIgnoresTheOtherBlock ? 1 : 2)
        : "memory");
  }
  D == kStartsTooSoon ? __syncthreads() : synchronize_cluster();
  if (threadIdx.x == 128) produce<Defect(D)>(s, a, b, tiles);
  if (threadIdx.x < 128) {
    float sums[32] = {};
    consume<Defect(D)>(s, sums, tiles);
    store<Defect(D)>(s, sums, c);
  }
  if (D != kExitsTooSoon) synchronize_cluster();
}

void* kernels[] = {(void*)pipeline<0>,  (void*)pipeline<1>,  (void*)pipeline<2>, (void*)pipeline<3>, (void*)pipeline<4>,
                   (void*)pipeline<5>,  (void*)pipeline<6>,  (void*)pipeline<7>, (void*)pipeline<8>, (void*)pipeline<9>,
                   (void*)pipeline<10>, (void*)pipeline<11>, (void*)pipeline<12>};
