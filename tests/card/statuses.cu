// Prints what the runtime and the driver answer to calls at and past their limits.
#include <cuda.h>

#include <cstdio>

__global__ void nothing() {}
__global__ void __launch_bounds__(128) bounded() {}
__global__ void __cluster_dims__(2) paired() {}

void show(const char* call, int status) {
  std::printf("%s: %d\n", call, status);
  cudaGetLastError();
}

#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
#define SHOW_LAUNCH(...) show(#__VA_ARGS__, ((__VA_ARGS__), cudaGetLastError()))

void memory() {
  char host[64] = {}, *device, *pinned, *none;
  size_t pitch;
  SHOW(cudaMalloc(&device, 64));
  SHOW(cudaMallocHost(&pinned, 64));
  SHOW(cudaMemset(device, 0, 64));
  SHOW(cudaMalloc(&none, 0));
  SHOW(none == nullptr);
  SHOW(cudaMalloc(&none, size_t{1} << 50));
  SHOW(cudaMalloc(static_cast<void**>(nullptr), 4));
  SHOW(cudaMallocPitch(&none, &pitch, 12, 2));
  SHOW(pitch);
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(device + 16));
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(device));
  SHOW(cudaFreeHost(nullptr));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, host, 4, static_cast<cudaMemcpyKind>(9)));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, device + 8, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, pinned, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(device + 62, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(device, 4, host, 8, 8, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(device, 0, 65));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMemset(host, 0, 4));
  SHOW(cudaMemset(pinned, 0, 4));
  SHOW(cudaHostUnregister(host));
  SHOW(cudaHostRegister(pinned, 64, 0));
  SHOW(cudaHostGetDevicePointer(&none, host, 0));
  SHOW(cudaMemcpyToSymbol(host, host, 4));
  SHOW(cudaFree(device));
  SHOW(cudaFree(device));
}

void launches() {
  SHOW_LAUNCH(nothing<<<0, 1>>>());
  SHOW_LAUNCH(nothing<<<1, 0>>>());
  SHOW_LAUNCH(nothing<<<1, 1025>>>());
  SHOW_LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
  SHOW_LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
  SHOW_LAUNCH(nothing<<<1, 1, 48 << 10>>>());
  SHOW_LAUNCH(nothing<<<1, 1, (48 << 10) + 1>>>());
  SHOW_LAUNCH(bounded<<<1, 129>>>());
  SHOW_LAUNCH(paired<<<3, 1>>>());
  SHOW_LAUNCH(paired<<<4, 1>>>());
  SHOW(cudaLaunchKernel(reinterpret_cast<void*>(launches), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchCooperativeKernel(nothing, 100000, 32, nullptr));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, (227 << 10) + 1));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 227 << 10));
  for (const int threads : {1, 33, 96, 1024, 1025}) {
    for (const int bytes : {0, 7000, 7169, 45568, 45569, 227 << 10, 228 << 10}) {
      int blocks = -1;
      const int status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nothing, threads, bytes);
      std::printf("blocks of %d threads and %d bytes: %d, %d\n", threads, bytes, status, blocks);
    }
  }
  for (const unsigned size : {3, 8, 16, 32}) {
    cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {size, 1, 1};
    const cudaLaunchConfig_t launch{32, 32, 0, nullptr, &cluster, 1};
    std::printf("%u: ", size), SHOW(cudaLaunchKernelEx(&launch, nothing));
  }
}

void streams() {
  cudaStream_t stream;
  cudaEvent_t timed, untimed;
  cudaGraph_t graph;
  float time;
  int least, greatest;
  SHOW(cudaSetDevice(64));
  SHOW(cudaStreamCreateWithFlags(&stream, 7));
  SHOW(cudaStreamCreate(&stream));
  SHOW(cudaStreamDestroy(nullptr));
  SHOW(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  SHOW(greatest - least);
  SHOW(cudaEventCreateWithFlags(&timed, 64));
  SHOW(cudaEventCreate(&timed));
  SHOW(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  SHOW(cudaEventQuery(timed));
  SHOW(cudaStreamWaitEvent(stream, timed));
  SHOW(cudaEventElapsedTime(&time, timed, timed));
  SHOW(cudaEventRecord(untimed));
  SHOW(cudaEventSynchronize(untimed));
  SHOW(cudaEventElapsedTime(&time, untimed, untimed));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  SHOW(cudaEventRecord(timed, stream));
  SHOW(cudaEventQuery(timed));
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaStreamEndCapture(stream, &graph));
}

struct Map {
  int type = CU_TENSOR_MAP_DATA_TYPE_INT32, axes = 3, offset = 0, interleave = 0, swizzle = 0, fill = 0;
  cuuint64_t extents[6] = {8, 8, 8, 1, 1, 1}, strides[5] = {64, 512, 4096, 4096, 4096};
  cuuint32_t box[6] = {8, 2, 2, 1, 1, 1}, steps[6] = {1, 1, 1, 1, 1, 1};

  int encoded(char* tensor) const {
    CUtensorMap map;
    return cuTensorMapEncodeTiled(&map, static_cast<CUtensorMapDataType>(type), axes, tensor + offset, extents, strides,
                                  box, steps, static_cast<CUtensorMapInterleave>(interleave),
                                  static_cast<CUtensorMapSwizzle>(swizzle), {},
                                  static_cast<CUtensorMapFloatOOBfill>(fill));
  }
};

#define SHOW_MAP(...) show(#__VA_ARGS__, [&](Map map) { return __VA_ARGS__, map.encoded(tensor); }({}))

void tensor_maps() {
  char* tensor;
  SHOW(cudaMalloc(&tensor, 4096));
  SHOW_MAP(map.axes = 0);
  SHOW_MAP(map.axes = 5);
  SHOW_MAP(map.axes = 6);
  SHOW_MAP(map.offset = 8);
  SHOW_MAP(map.offset = 16);
  SHOW_MAP(map.offset = 16, map.swizzle = 1);
  SHOW_MAP(map.extents[1] = 0);
  SHOW_MAP(map.extents[1] = 1ULL << 32);
  SHOW_MAP(map.extents[1] = (1ULL << 32) + 1);
  SHOW_MAP(map.strides[0] = 0);
  SHOW_MAP(map.strides[0] = 16);
  SHOW_MAP(map.strides[0] = 72);
  SHOW_MAP(map.strides[1] = (1ULL << 40) - 16);
  SHOW_MAP(map.strides[1] = 1ULL << 40);
  SHOW_MAP(map.box[0] = 2);
  SHOW_MAP(map.box[0] = 256);
  SHOW_MAP(map.box[0] = 260);
  SHOW_MAP(map.box[1] = 0);
  SHOW_MAP(map.box[0] = 256, map.box[1] = 228, map.box[2] = 1);
  SHOW_MAP(map.box[0] = 256, map.box[1] = 229, map.box[2] = 1);
  SHOW_MAP(map.box[0] = 256, map.box[1] = 256, map.box[2] = 1, map.steps[1] = 2);
  SHOW_MAP(map.steps[0] = 0);
  SHOW_MAP(map.steps[0] = 3);
  SHOW_MAP(map.steps[1] = 8);
  SHOW_MAP(map.steps[1] = 9);
  SHOW_MAP(map.swizzle = 1, map.box[0] = 12);
  SHOW_MAP(map.swizzle = 3);
  SHOW_MAP(map.swizzle = 4);
  SHOW_MAP(map.fill = 1);
  SHOW_MAP(map.fill = 1, map.type = CU_TENSOR_MAP_DATA_TYPE_TFLOAT32);
  SHOW_MAP(map.type = 13, map.box[0] = 32);
  SHOW_MAP(map.interleave = 1);
  SHOW_MAP(map.interleave = 1, map.axes = 2);
  SHOW_MAP(map.interleave = 2);
  SHOW_MAP(map.interleave = 2, map.swizzle = 1);
}

int main() {
  launches();
  streams();
  tensor_maps();
  memory();
}
