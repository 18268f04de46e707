// What the tcgen05 instructions share. Those of a pair of blocks (.cta_group::2) are not implemented.
#pragma once

#include "instructions/async/operands.hpp"
#include "instructions/tensor/descriptor.hpp"

namespace tile_verify::ptx::tensor {

TensorMemory& tensor_memory_of(Warp& warp);
inline TensorAgents& tensor_agents_of(Warp& warp) { return warp.block().async.tensor_agents[warp.index()]; }
SharedMatrix fifth_generation_matrix(Warp& warp, const Op& op, u64 descriptor);
Slot tensor_address(Instruction& in, std::size_t operand);

void decode_resident_product(Instruction& in);  // tcgen05.mma

}  // namespace tile_verify::ptx::tensor
