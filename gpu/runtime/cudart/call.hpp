// What each function of the runtime API does round its body.
#pragma once

#include <cuda_runtime_api.h>

#include "runtime/default_stream.hpp"
#include "runtime/launches.hpp"
#include "runtime/transfers.hpp"

namespace tile_verify::runtime {

// It also keeps a failure for cudaGetLastError, and makes the primary context current if none is.
cudaError_t call(CallBody body, const char* name = __builtin_FUNCTION());

inline ptx::Dim3 dims_of(dim3 size) { return {size.x, size.y, size.z}; }

}  // namespace tile_verify::runtime
