#include <cuda.h>

#include "scenario.cuh"

constexpr const char* kAddOne = R"(.version 8.0
  .target sm_80
  .address_size 64
  .global .u32 step = 1;
  .entry add_step(.param .u64 to) {
    .reg .u64 %to; .reg .u32 %x, %step;
    ld.param.u64 %to, [to]; ld.global.u32 %x, [%to]; ld.global.u32 %step, [step];
    add.u32 %x, %x, %step; st.global.u32 [%to], %x; })";

SCENARIO(tensor_maps) {
  CUtensorMap map;
  int* rows = allocate(64 * 64);
  const cuuint64_t extents[] = {64, 64}, whole_rows[] = {256}, odd_rows[] = {260};
  const cuuint32_t box[] = {8, 8}, steps[] = {1, 1};
  const auto encode = [&](const cuuint64_t* strides) {
    return cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, rows, extents, strides, box, steps, {}, {},
                                  {}, {});
  };
  ok(encode(whole_rows));
  expect(encode(odd_rows) == CUDA_ERROR_INVALID_VALUE);
  ok(cuTensorMapReplaceAddress(&map, rows + 4));
  expect(cuTensorMapReplaceAddress(&map, rows + 1) == CUDA_ERROR_INVALID_VALUE);
}

SCENARIO(large_cluster) {
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {16, 1, 1};
  const cudaLaunchConfig_t launch{16, 32, 0, nullptr, &cluster, 1};
  int clusters = 0;
  ok(cudaOccupancyMaxActiveClusters(&clusters, count_from, &launch));
  expect(clusters > 0);
  expect(cudaLaunchKernelEx(&launch, count_from, allocate(32), 0) != cudaSuccess);
  ok(cudaFuncSetAttribute(count_from, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  ok(cudaLaunchKernelEx(&launch, count_from, allocate(32), 0));
}

SCENARIO(stray_store) { count_from<<<1, 32>>>(allocate(31), 0); }

SCENARIO(driver_module) {
  CUdeviceptr word, step;
  expect(cuMemAlloc(&word, 4) == CUDA_ERROR_NOT_INITIALIZED);
  ok(cuInit(0));
  expect(cuMemAlloc(&word, 4) == CUDA_ERROR_INVALID_CONTEXT);
  CUcontext context;
  ok(cuDevicePrimaryCtxRetain(&context, 0));
  ok(cuCtxPushCurrent(context));
  ok(cuMemAlloc(&word, 4));
  ok(cuMemsetD32(word, 100, 1));
  CUmodule module;
  CUfunction add_step;
  ok(cuModuleLoadData(&module, kAddOne));
  expect(cuModuleGetFunction(&add_step, module, "absent") == CUDA_ERROR_NOT_FOUND);
  ok(cuModuleGetFunction(&add_step, module, "add_step"));
  void* argument = &word;
  ok(cuLaunchKernel(add_step, 1, 1, 1, 1, 1, 1, 0, nullptr, &argument, nullptr));
  ok(cuModuleGetGlobal(&step, nullptr, module, "step"));
  ok(cuMemsetD32(step, 20, 1));
  size_t size = sizeof word;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &word, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  decltype(cuLaunchKernel)* launch;
  ok(cudaGetDriverEntryPointByVersion("cuLaunchKernel", reinterpret_cast<void**>(&launch), 12000,
                                      cudaEnableLegacyStream));
  ok(launch(add_step, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  expect(download(reinterpret_cast<int*>(word), 1)[0] == 121);  // The two APIs share the device.
}

// Two neighbouring granules of a range of three. The kernel's four values lie across the end of one of them.
void write_across_granule(int granules) {
  ok(cudaFree(nullptr));
  const CUmemAllocationProp memory{CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc access{memory.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t granule;
  CUdeviceptr range;
  ok(cuMemGetAllocationGranularity(&granule, &memory, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  ok(cuMemAddressReserve(&range, 3 * granule, 0, 0, 0));
  for (int i = 0; i < 2; ++i) {
    CUmemGenericAllocationHandle handle;
    expect(cuMemCreate(&handle, 4096, &memory, 0) == CUDA_ERROR_INVALID_VALUE);
    ok(cuMemCreate(&handle, granule, &memory, 0));
    expect(cuMemMap(range + 3 * granule, granule, 0, handle, 0) == CUDA_ERROR_INVALID_VALUE);
    ok(cuMemMap(range + i * granule, granule, 0, handle, 0));
    expect(cuMemMap(range + i * granule, granule, 0, handle, 0) == CUDA_ERROR_INVALID_VALUE);
    ok(cuMemRelease(handle));
  }
  ok(cuMemSetAccess(range, 2 * granule, &access, 1));
  int* values = reinterpret_cast<int*>(range + granules * granule) - 2;
  count_from<<<1, 4>>>(values, 1);
  if (granules == 1) expect(download(values, 4) == std::vector{1, 2, 3, 4});
  ok(cudaDeviceSynchronize());
  expect(cuMemUnmap(range, granule / 2) == CUDA_ERROR_INVALID_VALUE);
  expect(cuMemAddressFree(range, 3 * granule) == CUDA_ERROR_INVALID_VALUE);
  ok(cuMemUnmap(range, 2 * granule));
  ok(cuMemAddressFree(range, 3 * granule));
}

SCENARIO(across_two_mappings) { write_across_granule(1); }
SCENARIO(past_the_mappings) { write_across_granule(2); }
