// Highway includes this file again for each target, and with it the three under simd/.
#include "expect/vector/kernels.hpp"

#include <algorithm>
#include <bit>
#include <utility>

// The loops are written for 16 or 32 bytes: AVX2, SSE4 or NEON, and Highway's portable target where there is none.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vector/kernels.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "vector/simd/decode-inl.hpp"
#include "vector/simd/floats-inl.hpp"
#include "vector/simd/shuffle-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tile_verify::vectorised::HWY_NAMESPACE {

const Kernels* target_kernels() {
  static const Kernels kernels{.target = hwy::TargetName(HWY_TARGET),
                               .shuffle_for = shuffle_for,
                               .shift = shift,
                               .decode_for = decode_for,
                               .add_high_bits = add_high_bits,
                               .repeat = repeat,
                               .combine = combine,
                               .to_f32 = to_f32,
                               .to_f16 = to_f16,
                               .to_bf16 = to_bf16};
  return &kernels;
}

}  // namespace tile_verify::vectorised::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tile_verify::vectorised {

HWY_EXPORT(target_kernels);

const Kernels& best_kernels() { return *HWY_DYNAMIC_DISPATCH(target_kernels)(); }

void finish_streaming() { hwy::FlushStream(); }

}  // namespace tile_verify::vectorised
#endif
