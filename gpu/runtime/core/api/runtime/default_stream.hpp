// Most calls that use a stream have a twin, NAME_ptsz or NAME_ptds, for which null is the thread's own stream.
// The files under an `ordered` folder are compiled twice, and NVIDIA's headers rename their functions the second time.
#pragma once

#include <driver_types.h>

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define TILE_VERIFY_TWIN(name) name##_ptsz
#define TILE_VERIFY_DEFAULT_STREAM cudaStreamPerThread
#else
#define TILE_VERIFY_TWIN(name) name
#define TILE_VERIFY_DEFAULT_STREAM cudaStreamLegacy
#endif

namespace tile_verify::runtime {

// It is static, since each compilation needs its own.
[[maybe_unused]] static cudaStream_t or_default(cudaStream_t stream = nullptr) {
  return stream != nullptr ? stream : TILE_VERIFY_DEFAULT_STREAM;
}

}  // namespace tile_verify::runtime
