// A cache of 40 GiB, of which two rows are used. DEFECT: a row's offset is an int.
#include "support.cuh"

#ifdef DEFECT
using Offset = int;
#else
using Offset = long long;
#endif

__global__ void put(char* cache, const int* slots, int width) {
  cache[Offset(slots[blockIdx.x]) * width + int(threadIdx.x)] = 7;
}

int main() {
  const int last = (20 << 20) - 1, middle = 3 << 19, width = 2048;
  char* cache = allocate<char>(size_t{40} << 30);
  put<<<2, 32>>>(cache, upload<int>({middle, last}), width);
  return download(cache + size_t{last} * width, 32)[31] != 7;
}
