// Draws tensor maps and copies, and prints a line for each: what was asked, and a digest of what arrived.
// With any argument, each line ends with the bytes themselves.
#include <cuda.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

constexpr int kTensorBytes = 1 << 15;
constexpr int kStageBytes = 1 << 13;
constexpr int kElementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};  // By CUtensorMapDataType.

enum Operation { kLoad, kStore, kAdd, kMin, kMax, kIncrement, kDecrement, kAnd, kOr, kXor };
constexpr const char* kNames[] = {"load", "store", "add", "min", "max", "inc", "dec", "and", "or", "xor"};

struct Copy {
  Operation operation;
  int axes;
  int corner[5];
  int bytes;
  int offset;  // In the stage.
};

#define ON_AXES(opcode, qualifiers, before, after)                                                                \
  {                                                                                                               \
    if (copy.axes == 1) asm volatile(opcode ".1d" qualifiers before "[%0, {%3}]" after OPERANDS);                 \
    if (copy.axes == 2) asm volatile(opcode ".2d" qualifiers before "[%0, {%3, %4}]" after OPERANDS);             \
    if (copy.axes == 3) asm volatile(opcode ".3d" qualifiers before "[%0, {%3, %4, %5}]" after OPERANDS);         \
    if (copy.axes == 4) asm volatile(opcode ".4d" qualifiers before "[%0, {%3, %4, %5, %6}]" after OPERANDS);     \
    if (copy.axes == 5) asm volatile(opcode ".5d" qualifiers before "[%0, {%3, %4, %5, %6, %7}]" after OPERANDS); \
  }
#define OPERANDS \
  ::"l"(&map), "r"(box), "r"(barrier), "r"(at[0]), "r"(at[1]), "r"(at[2]), "r"(at[3]), "r"(at[4]) : "memory"
#define SEND(which, opcode, reduction) \
  if (copy.operation == which) ON_AXES(opcode, ".global.shared::cta" reduction ".bulk_group", " ", ", [%1];")

// One thread does it all. The stage starts as `stage_bytes`, and ends there.
__global__ void run(const __grid_constant__ CUtensorMap map, Copy copy, uint4* stage_bytes) {
  __shared__ alignas(1024) uint4 stage[kStageBytes / 16];
  __shared__ std::uint64_t arrivals;
  const auto box = static_cast<unsigned>(__cvta_generic_to_shared(stage)) + copy.offset;
  const auto barrier = static_cast<unsigned>(__cvta_generic_to_shared(&arrivals));
  const int* at = copy.corner;
  for (int i = 0; i < kStageBytes / 16; ++i) stage[i] = stage_bytes[i];
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
  if (copy.operation == kLoad) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(copy.bytes) : "memory");
    ON_AXES("cp.async.bulk.tensor", ".shared::cluster.global.mbarrier::complete_tx::bytes", " [%1], ", ", [%2];")
    asm volatile(
        "{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0; @!done bra again; }" ::"r"(
            barrier)
        : "memory");
  }
  SEND(kStore, "cp.async.bulk.tensor", "")
  SEND(kAdd, "cp.reduce.async.bulk.tensor", ".add")
  SEND(kMin, "cp.reduce.async.bulk.tensor", ".min")
  SEND(kMax, "cp.reduce.async.bulk.tensor", ".max")
  SEND(kIncrement, "cp.reduce.async.bulk.tensor", ".inc")
  SEND(kDecrement, "cp.reduce.async.bulk.tensor", ".dec")
  SEND(kAnd, "cp.reduce.async.bulk.tensor", ".and")
  SEND(kOr, "cp.reduce.async.bulk.tensor", ".or")
  SEND(kXor, "cp.reduce.async.bulk.tensor", ".xor")
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
  for (int i = 0; i < kStageBytes / 16; ++i) stage_bytes[i] = stage[i];
}

void require(bool holds) {
  if (!holds) std::printf("failed: %s\n", cudaGetErrorName(cudaGetLastError())), std::exit(1);
}

std::mt19937 generator;  // Its raw numbers are the same in every library.
int below(int limit) { return static_cast<int>(generator() % limit); }

// Half of the bytes are those that make zeros, subnormals, ties, infinities and NaN.
std::vector<std::uint8_t> drawn_bytes(int count) {
  constexpr std::uint8_t kEdges[] = {0, 0, 0, 0x10, 0x80, 0x7F, 0xFF, 0x3F};
  std::vector<std::uint8_t> bytes(count);
  for (std::uint8_t& byte : bytes) byte = below(2) == 0 ? kEdges[below(8)] : below(256);
  return bytes;
}

struct Tensor {
  int type;
  int swizzle;
  int fill;
  cuuint64_t extents[5];
  cuuint64_t strides[5];  // From the second axis.
  cuuint32_t box[5];
  cuuint32_t steps[5];
};

// A type that the manual allows for the operation.
int drawn_type(Operation operation) {
  const std::vector<int> types = operation <= kStore       ? std::vector{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}
                                 : operation == kAdd       ? std::vector{2, 3, 4, 6, 7, 8, 9, 10}
                                 : operation <= kMax       ? std::vector{2, 3, 4, 5, 6, 9}
                                 : operation <= kDecrement ? std::vector{2}
                                                           : std::vector{2, 3, 4};
  return types[below(static_cast<int>(types.size()))];
}

// Boxes hang over every side of their tensors, but that only a load may start below 0.
void draw(Copy& copy, Tensor& tensor) {
  copy = {below(2) == 0 ? kLoad : below(3) == 0 ? kStore : static_cast<Operation>(kAdd + below(8)), 1 + below(5)};
  tensor = {drawn_type(copy.operation), below(4)};
  tensor.fill = tensor.type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16 ? below(2) : 0;
  const int per_piece = 16 / kElementBytes[tensor.type];
  const int earliest = copy.operation == kLoad ? -1 : 0;
  const int pieces = tensor.swizzle == 0 ? 1 + below(5) : 1 << tensor.swizzle;
  tensor.box[0] = pieces * per_piece;
  tensor.steps[0] = 1;
  tensor.extents[0] = 1 + below(8 * per_piece);
  tensor.strides[0] = 128 + 16 * below(2);
  copy.corner[0] = (earliest + below(3)) * per_piece;
  copy.bytes = 16 * pieces;
  copy.offset = 128 * below(8);
  for (int axis = 1; axis < copy.axes; ++axis) {
    const int longest = copy.axes == 2 ? 20 : copy.axes == 3 ? 6 : 2;
    tensor.box[axis] = 1 + below(longest);
    tensor.steps[axis] = below(3) == 0 ? 1 + below(3) : 1;
    tensor.extents[axis] = 1 + below(longest + 1);
    tensor.strides[axis] = tensor.strides[axis - 1] * tensor.extents[axis];
    copy.corner[axis] = below(2) == 0 ? 0 : earliest + below(3);
    copy.bytes *= (tensor.box[axis] + tensor.steps[axis] - 1) / tensor.steps[axis];
  }
}

int main(int count, char** /*words*/) {
  std::uint8_t *global, *stage;
  require(cudaMalloc(&global, kTensorBytes) == cudaSuccess && cudaMalloc(&stage, kStageBytes) == cudaSuccess);
  const std::vector<std::uint8_t> first_global = drawn_bytes(kTensorBytes), first_stage = drawn_bytes(kStageBytes);
  for (int number = 0; number < 400; ++number) {
    Copy copy;
    Tensor tensor;
    draw(copy, tensor);
    std::printf("%s type %d swizzle %d fill %d at %d:", kNames[copy.operation], tensor.type, tensor.swizzle,
                tensor.fill, copy.offset);
    for (int axis = 0; axis < copy.axes; ++axis) {
      std::printf(" %d+%u/%u<%d", copy.corner[axis], tensor.box[axis], tensor.steps[axis],
                  static_cast<int>(tensor.extents[axis]));
    }
    CUtensorMap map;
    require(cuTensorMapEncodeTiled(&map, static_cast<CUtensorMapDataType>(tensor.type), copy.axes, global,
                                   tensor.extents, tensor.strides, tensor.box, tensor.steps, {},
                                   static_cast<CUtensorMapSwizzle>(tensor.swizzle), {},
                                   static_cast<CUtensorMapFloatOOBfill>(tensor.fill)) == CUDA_SUCCESS);
    cudaMemcpy(global, first_global.data(), kTensorBytes, cudaMemcpyDefault);
    cudaMemcpy(stage, first_stage.data(), kStageBytes, cudaMemcpyDefault);
    run<<<1, 1>>>(map, copy, reinterpret_cast<uint4*>(stage));
    const bool loads = copy.operation == kLoad;
    std::vector<std::uint8_t> result(loads ? kStageBytes : kTensorBytes);
    require(cudaMemcpy(result.data(), loads ? stage : global, result.size(), cudaMemcpyDefault) == cudaSuccess);
    std::uint32_t digest = 0;
    for (const std::uint8_t byte : result) digest = (digest + byte) * 0x9E3779B1 ^ digest >> 15;
    std::printf(" %08x%s", digest, count > 1 ? " " : "");
    for (std::size_t i = 0; i < result.size() && count > 1; ++i) std::printf("%02x", result[i]);
    std::puts("");
  }
}
