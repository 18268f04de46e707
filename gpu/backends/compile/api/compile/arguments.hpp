// A case's launch, checked against its kernel's signature.
#pragma once

#include "ptx/entry.hpp"

#include <tile_verify/user_kernel.hpp>

namespace tile_verify::compile {

// Throws BadInput for a launch that the entry does not allow.
ptx::Shape shape_of(const UserKernel& kernel, const ptx::Function& entry);

// The parameter bytes, given an address for each of the case's buffers. Throws BadInput where the arguments do not fit.
Bytes parameters_of(const UserKernel& kernel, const ptx::Function& entry, std::span<const std::uint64_t> buffers,
                    std::uint64_t output);

}  // namespace tile_verify::compile
