// DEFECT: the page table is freed before its last use.
#include "support.cuh"

__global__ void gather(const int* pool, const int* table, int* out) {
  out[thread_id()] = pool[table[blockIdx.x] * 32 + threadIdx.x];
}

int main() {
  int *pool = upload(counting(128)), *table = upload<int>({3, 1}), *out = allocate<int>(64);
#ifdef DEFECT
  ok(cudaFree(table));
#endif
  gather<<<2, 32>>>(pool, table, out);
  return download(out, 64)[33] != 33;
}
