// The descriptors that tensor copies read.
#include <cstring>

#include "call.hpp"
#include "simulator/tensor_map.hpp"

using namespace tile_verify::runtime;
namespace simulator = tile_verify::simulator;

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion /*caching*/, CUtensorMapFloatOOBfill fill) {
  return call(Needs::Init, [&](Device&) {
    require(map != nullptr && extents != nullptr && box != nullptr && steps != nullptr &&
            (strides != nullptr || rank == 1));
    const std::optional<simulator::TensorMap> made = simulator::tiled_tensor_map(
        {type, rank, address_of(address), extents, strides, box, steps, interleave, swizzle, fill});
    require(made.has_value());
    std::memcpy(map, &*made, sizeof *map);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* map, void* address) {
  return call(Needs::Init, [&](Device&) {
    const Address start = address_of(address);
    require(map != nullptr && start % 16 == 0);
    std::memcpy(reinterpret_cast<char*>(map) + offsetof(simulator::TensorMap, address), &start, sizeof start);
  });
}
