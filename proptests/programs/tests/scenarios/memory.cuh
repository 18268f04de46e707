#include <sys/resource.h>

#include "scenario.cuh"

__constant__ int factors[2];
__device__ int total = 5;
__managed__ int shared_with_host;

__global__ void add_factors() { total += factors[0] * factors[1]; }

SCENARIO(symbols) {
  const int six = 6, seven = 7;
  ok(cudaMemcpyToSymbol(factors, &six, 4));
  ok(cudaMemcpyToSymbol(factors, &seven, 4, 4));
  add_factors<<<1, 1>>>();
  int sum = 0;
  ok(cudaMemcpyFromSymbol(&sum, total, 4));
  expect(sum == 47);
  ok(cudaDeviceReset());
  int* address;
  ok(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), total));
  expect(download(address, 1)[0] == 5);
}

SCENARIO(pitched_rows) {
  int* rows;
  size_t pitch;
  ok(cudaMallocPitch(&rows, &pitch, 12, 2));
  const int given[2][4] = {{1, 2, 3, -1}, {4, 5, 6, -1}};
  ok(cudaMemcpy2D(rows, pitch, given, 16, 12, 2, cudaMemcpyHostToDevice));
  doubled<<<1, 3>>>(rows + pitch / 4, rows + pitch / 4);
  ok(cudaMemset2D(rows + 1, pitch, 0, 4, 2));
  std::vector<int> got(6);
  ok(cudaMemcpy2D(got.data(), 12, rows, pitch, 12, 2, cudaMemcpyDeviceToHost));
  expect(got == std::vector{1, 0, 3, 8, 0, 12});
  expect(download(rows + 3, 1)[0] == -1);  // Padding is unwritten.
}

SCENARIO(pitched_box) {
  cudaPitchedPtr box;
  ok(cudaMalloc3D(&box, {8, 2, 2}));
  ok(cudaMemset3D(box, 0, {8, 2, 2}));
  count_from<<<1, 2>>>(static_cast<int*>(box.ptr) + 3 * box.pitch / 4, 7);
  int got[2] = {-1, -1};
  cudaMemcpy3DParms copy{};
  copy.srcPtr = box, copy.srcPos = {4, 1, 0}, copy.dstPtr = {got, 4, 4, 1}, copy.extent = {4, 1, 2},
  copy.kind = cudaMemcpyDefault;
  ok(cudaMemcpy3D(&copy));
  expect(got[0] == 0 && got[1] == 8);
}

SCENARIO(host_memory) {
  int *managed, *pinned, registered[2] = {};
  ok(cudaMallocManaged(&managed, 8));
  ok(cudaMallocHost(&pinned, 8));
  ok(cudaHostRegister(registered, 8, 0));
  expect(cudaHostRegister(registered + 1, 4, 0) == cudaErrorHostMemoryAlreadyRegistered);
  managed[0] = 1, managed[1] = 2;
  doubled<<<1, 2>>>(managed, pinned);
  doubled<<<1, 2>>>(pinned, registered);
  ok(cudaDeviceSynchronize());
  expect(registered[0] == 4 && registered[1] == 8);
  const auto type_of = [](const void* pointer) {
    cudaPointerAttributes attributes;
    ok(cudaPointerGetAttributes(&attributes, pointer));
    return attributes.type;
  };
  expect(type_of(managed + 1) == cudaMemoryTypeManaged && type_of(pinned) == cudaMemoryTypeHost);
  expect(type_of(allocate(1)) == cudaMemoryTypeDevice && type_of(&pinned) == cudaMemoryTypeUnregistered);
  expect(cudaFree(pinned) == cudaErrorInvalidValue);
}

SCENARIO(download_arrives_with_the_wait) {
  int *values = allocate(1), *pinned;
  ok(cudaMallocHost(&pinned, 4));
  *pinned = 0;
  const cudaStream_t stream = new_stream();
  count_from<<<1, 1, 0, stream>>>(values, 3);
  ok(cudaMemcpyAsync(pinned, values, 4, cudaMemcpyDeviceToHost, stream));
  ok(cudaStreamSynchronize(new_stream()));
  expect(*pinned == 0);
  ok(cudaStreamSynchronize(stream));
  expect(*pinned == 3);
}

SCENARIO(untouched_memory_is_free) {
  size_t before, after, capacity;
  ok(cudaMemGetInfo(&before, &capacity));
  int* cache = allocate(size_t{10} << 30);
  ok(cudaMemGetInfo(&after, &capacity));
  expect(before - after == size_t{40} << 30);
  count_from<<<1, 32>>>(cache + (size_t{9} << 30), 0);
  void* more;
  expect(cudaMalloc(&more, size_t{41} << 30) == cudaErrorMemoryAllocation);
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  expect(usage.ru_maxrss < 200 << 10);
}

void free_in_stream_order(bool waits) {
  const cudaStream_t owner = new_stream(), user = new_stream();
  int* values;
  ok(cudaMallocAsync(&values, 4, owner));
  order(owner, user);
  count_from<<<1, 1, 0, user>>>(values, 0);
  if (waits) order(user, owner);
  ok(cudaFreeAsync(values, owner));
}

SCENARIO(free_after_use) { free_in_stream_order(true); }
SCENARIO(free_during_use) { free_in_stream_order(false); }

SCENARIO(copy_past_the_end) {
  int values[5] = {};
  expect(cudaMemcpy(allocate(4), values, sizeof values, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
}

SCENARIO(host_pointer_in_a_kernel) {
  int values[1];
  count_from<<<1, 1>>>(values, 0);
}

SCENARIO(device_pointer_on_the_host) {
  int* values = allocate(1);
  count_from<<<1, 1>>>(values, 0);
  expect(*values == 0);
}

SCENARIO(managed_variable) { expect(++shared_with_host == 1); }
