// Float steps and conversions, by CUDA's intrinsics.
#pragma once

#include <tile_verify/device/detail/codes.hpp>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <bit>
#include <cstring>

namespace tile_verify::device::detail {

// nvcc and ptxas both fuse a plain multiply and add. A host compiler needs -ffp-contract=off instead.
#ifdef __CUDA_ARCH__
TILE_VERIFY_HD float add(float a, float b) { return __fadd_rn(a, b); }
TILE_VERIFY_HD float subtract(float a, float b) { return __fsub_rn(a, b); }
TILE_VERIFY_HD float multiply(float a, float b) { return __fmul_rn(a, b); }
TILE_VERIFY_HD float divide(float a, float b) { return __fdiv_rn(a, b); }
TILE_VERIFY_HD float as_float(std::uint32_t bits) { return __uint_as_float(bits); }
TILE_VERIFY_HD std::uint32_t as_bits(float value) { return __float_as_uint(value); }
#else
TILE_VERIFY_HD float add(float a, float b) { return a + b; }
TILE_VERIFY_HD float subtract(float a, float b) { return a - b; }
TILE_VERIFY_HD float multiply(float a, float b) { return a * b; }
TILE_VERIFY_HD float divide(float a, float b) { return a / b; }
TILE_VERIFY_HD float as_float(std::uint32_t bits) { return std::bit_cast<float>(bits); }
TILE_VERIFY_HD std::uint32_t as_bits(float value) { return std::bit_cast<std::uint32_t>(value); }
#endif

TILE_VERIFY_HD float from_f16(std::uint32_t bits) {
  return __half2float(__ushort_as_half(static_cast<unsigned short>(bits)));
}

// These two move the fields to where an f16 has them, so that subnormals stay subnormal, and then correct the bias.
TILE_VERIFY_HD float from_e2m1(std::uint32_t code) {
  return multiply(from_f16((code & 0x8) << 12 | (code & 0x7) << 9), 0x1p14F);
}

// Code `place` of a word of four. Two are moved at once, so a line's cells share the work in pairs.
TILE_VERIFY_HD float from_e4m3(std::uint32_t word, int place = 0) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890
  float value = 0;
  asm("{ .reg .b16 low, high; .reg .b32 pair; cvt.rn.f16x2.e4m3x2 pair, %1; mov.b32 {low, high}, pair;\n"
      "cvt.f32.f16 %0, low; }"
      : "=f"(value)
      : "h"(static_cast<unsigned short>(word >> 8 * place)));
  return value;
#else
  const std::uint32_t pair = (place & 1) != 0 ? word : word << 8;
  const std::uint32_t magnitudes = pair >> 1 & 0x3F803F80;
  const std::uint32_t nans = (magnitudes + 0x00800080) & 0x40004000;  // Only all ones carry, and fill the exponent.
  const std::uint32_t bits = (pair & 0x80008000) | magnitudes | nans;
  __half2 halves;
  std::memcpy(static_cast<void*>(&halves), &bits, sizeof(bits));
  return multiply((place & 2) != 0 ? __high2float(halves) : __low2float(halves), 0x1p8F);
#endif
}

TILE_VERIFY_HD float from_e8m0(std::uint32_t code) {
  if (code == 0) return as_float(0x00400000);  // 2^-127 is subnormal.
  if (code == 255) return as_float(0x7FFFFFFF);
  return as_float(code << 23);
}

// The fields go where an f32 has them, and `unit` corrects the bias.
TILE_VERIFY_HD float from_fnuz(std::uint32_t code, int fraction_bits, float unit) {
  if (code == 0x80) return as_float(0x7FFFFFFF);
  return multiply(as_float((code & 0x80) << 24 | (code & 0x7F) << (23 - fraction_bits)), unit);
}

TILE_VERIFY_HD float value_of(Element element, std::uint32_t code) {
  switch (element.format) {
    case Format::Unsigned: return static_cast<float>(code);
    case Format::Signed: return static_cast<float>(sign_extended(code, element.bits));
    case Format::E2M1: return from_e2m1(code);
    case Format::E4M3: return from_e4m3(code);
    case Format::E5M2: return from_f16(code << 8);
    case Format::E4M3FNUZ: return from_fnuz(code, 3, 0x1p119F);
    case Format::E5M2FNUZ: return from_fnuz(code, 2, 0x1p111F);
    case Format::E8M0: return from_e8m0(code);
    case Format::F16: return from_f16(code);
    case Format::BF16: return as_float(code << 16);
    case Format::F32: break;
  }
  return as_float(code);
}

// Two values, each rounded to nearest even, in one word. A GPU does both with one instruction.
TILE_VERIFY_HD std::uint32_t narrow_pair(OutputType type, float low, float high) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  // The intrinsics take the word apart, and put it together again.
  std::uint32_t word = 0;
  if (type == OutputType::F16) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
  }
  return word;
#else
  if (type == OutputType::F16) {
    const __half2_raw pair = __floats2half2_rn(low, high);
    return std::uint32_t{pair.y} << 16 | pair.x;
  }
  const __nv_bfloat162_raw pair = __floats2bfloat162_rn(low, high);
  return std::uint32_t{pair.y} << 16 | pair.x;
#endif
}

}  // namespace tile_verify::device::detail
