// Cases that run on the tuned kernels, whose plans are compile-time constants but for their outer extents.
#pragma once

#include <tile_verify/case.hpp>

#include <array>

namespace tile_verify {

enum class TunedKernel : std::uint8_t {
  PagedFp8,          // An e4m3 cache [page, 16, head, 128] with lengths and a scale, gathered to bf16.
  PagedFp8Unpinned,  // The same, with a clamp that moves no cell but makes every line look up its page.
  Int4,              // u4 weights with a u4 zero point and an f16 scale for each 128, to f16.
  Nvfp4,             // e2m1 weights with an e4m3 scale for each 16, over an f32 global scale, to f16.
};

inline constexpr std::array kTunedKernels{TunedKernel::PagedFp8, TunedKernel::PagedFp8Unpinned, TunedKernel::Int4,
                                          TunedKernel::Nvfp4};

// Each is at least 1.
struct TunedSizes {
  Index rows = 1;     // Sequences, or rows of weights.
  Index columns = 1;  // Positions of a sequence, or scales of a row.
  Index heads = 1;    // Of a cache.
};

// A valid case, within the limits on cells and grids. The seed decides the bytes, the shuffled table and the lengths.
// It still runs on the tuned kernel whatever its buffers are made to hold.
Case tuned_case(TunedKernel kernel, const TunedSizes& sizes, std::uint64_t seed);

}  // namespace tile_verify
