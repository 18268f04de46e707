// A second copy of a hot function, for a CPU with 256-bit vectors. It is the same source, so it gives the same bits.
#pragma once

#if defined(__x86_64__)
#define TILE_VERIFY_WIDE gnu::target("avx2,fma,bmi,bmi2,popcnt")
#else
#define TILE_VERIFY_WIDE
#endif

#if defined(__clang__)
#define TILE_VERIFY_INDEPENDENT_LANES
#else
#define TILE_VERIFY_INDEPENDENT_LANES _Pragma("GCC ivdep") _Pragma("GCC unroll 8")
#endif

namespace tile_verify::ptx {

inline bool has_wide_vectors() {
#if defined(__x86_64__)
  static const bool has =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  return has;
#else
  return false;
#endif
}

// All that F calls is inlined into each copy, so what it seldom calls should be marked noinline.
template <auto F>
struct Copies;

template <class... Arguments, void (*F)(Arguments...)>
struct Copies<F> {
  [[gnu::flatten]] static void plain(Arguments... arguments) { F(arguments...); }
  [[gnu::flatten, TILE_VERIFY_WIDE]] static void wide(Arguments... arguments) { F(arguments...); }
  static auto best() { return has_wide_vectors() ? wide : plain; }
};

}  // namespace tile_verify::ptx
