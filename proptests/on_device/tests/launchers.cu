// A project's kernel and its launchers, which know nothing of tile-verify.
__global__ void copy_bytes(const char* from, char* to, long long count) {
  const long long i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) to[i] = from[i];
}

void launch_copy(const char* from, char* to, long long count, long long blocks) {
  copy_bytes<<<blocks, 32>>>(from, to, count);
}

void call_unimplemented() { cudaFreeArray(nullptr); }
