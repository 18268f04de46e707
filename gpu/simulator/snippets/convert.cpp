// The references are C++'s conversions, and CUDA's host code for the narrow floats.
#include "host.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace tile_verify::ptx::snippets {
namespace {

template <class To>
u64 saturated_to(long double value) {
  return bits(
      static_cast<To>(std::clamp<long double>(value, std::numeric_limits<To>::min(), std::numeric_limits<To>::max())));
}

template <class To, class From>
void add_integer_pair(Table& table, Type to, Type from) {
  table.add("cvt" + suffix(to) + suffix(from), {to, from}, [](R r) { return bits(static_cast<To>(as<From>(r.a))); });
  constexpr bool kAlwaysFits = std::is_signed_v<To> == std::is_signed_v<From>
                                   ? sizeof(To) >= sizeof(From)
                                   : std::is_signed_v<To> && sizeof(To) > sizeof(From);
  if (!kAlwaysFits)
    table.add("cvt.sat" + suffix(to) + suffix(from), {to, from}, [](R r) { return saturated_to<To>(as<From>(r.a)); });
}

template <class Integer, class Float>
void add_float_pair(Table& table, Type integer, Type real) {
  table.add_rounded("cvt.#" + suffix(real) + suffix(integer), {real, integer},
                    [](R r) { return bits(static_cast<Float>(static_cast<long double>(as<Integer>(r.a)))); });
  table.add_rounded("cvt.#i" + suffix(integer) + suffix(real), {integer, real}, [](R r) -> u64 {
    if (!std::isnan(as<Float>(r.a))) return saturated_to<Integer>(std::nearbyint(as<Float>(r.a)));
    return sizeof(Float) == 8 || sizeof(Integer) == 8 ? u64{1} << (8 * sizeof(Integer) - 1) : 0;
  });
}

template <class T>
void add_from_integer(Table& table, Type t) {
  add_integer_pair<std::int8_t, T>(table, S8, t);
  add_integer_pair<u16, T>(table, U16, t);
  add_integer_pair<s32, T>(table, S32, t);
  add_integer_pair<u64, T>(table, U64, t);
  add_float_pair<T, float>(table, t, F32);
  add_float_pair<T, double>(table, t, F64);
}

template <class From, auto Convert>
u64 cuda(R r) {
  return bits(Convert(as<From>(r.a)));
}

void add_halves(Table& table) {
  table.add("cvt.f32.f16", {F32, F16}, cuda<__half, __half2float>);
  table.add("cvt.f32.bf16", {F32, BF16}, cuda<__nv_bfloat16, __bfloat162float>);
  table.add("cvt.rn.f16.f32", {F16, F32}, cuda<float, __float2half_rn>);
  table.add("cvt.rz.f16.f32", {F16, F32}, cuda<float, __float2half_rz>);
  table.add("cvt.rm.f16.f32", {F16, F32}, cuda<float, __float2half_rd>);
  table.add("cvt.rp.f16.f32", {F16, F32}, cuda<float, __float2half_ru>);
  table.add("cvt.rn.f16.f64", {F16, F64}, cuda<double, __double2half>);
  table.add("cvt.rn.bf16.f32", {BF16, F32}, cuda<float, __float2bfloat16_rn>);
  table.add("cvt.rz.bf16.f32", {BF16, F32}, cuda<float, __float2bfloat16_rz>);
  table.add("cvt.rm.bf16.f32", {BF16, F32}, cuda<float, __float2bfloat16_rd>, 90);
  table.add("cvt.rp.bf16.f32", {BF16, F32}, cuda<float, __float2bfloat16_ru>, 90);
  table.add("cvt.rn.bf16.f64", {BF16, F64}, cuda<double, __double2bfloat16>, 90);
  table.add("cvt.rn.f16.s32", {F16, S32}, cuda<int, __int2half_rn>);
  table.add("cvt.rp.f16.u16", {F16, U16}, cuda<u16, __ushort2half_ru>);
  table.add("cvt.rn.bf16.s64", {BF16, S64}, cuda<long long, __ll2bfloat16_rn>, 90);
  table.add("cvt.rzi.s16.f16", {S16, F16}, cuda<__half, __half2short_rz>);
  table.add("cvt.rzi.u64.f16", {U64, F16}, cuda<__half, __half2ull_rz>);
  table.add("cvt.rzi.s32.bf16", {S32, BF16}, cuda<__nv_bfloat16, __bfloat162int_rz>, 90);
  table.add("cvt.bf16.f16", {BF16, F16}, [](R r) { return bits(__float2bfloat16_rn(as<__half>(r.a))); }, 90);
  table.add("cvt.rn.f16x2.f32", {F16x2, F32, F32},
            [](R r) { return bits(__floats2half2_rn(as<float>(r.b), as<float>(r.a))); });
  table.add("cvt.rn.bf16x2.f32", {BF16x2, F32, F32},
            [](R r) { return bits(__floats2bfloat162_rn(as<float>(r.b), as<float>(r.a))); });
  table.add("cvt.rn.relu.f16.f32", {F16, F32},
            [](R r) { return as<float>(r.a) <= 0 ? 0 : cuda<float, __float2half_rn>(r); });
  table.add("cvt.rn.satfinite.f16.f32", {F16, F32},
            [](R r) { return bits(__float2half_rn(std::clamp(as<float>(r.a), -65504.0F, 65504.0F))); });
}

// The pair is (a, -a), so that one source can cover many values.
void add_from_f32(Table& table, const std::string& opcode, Type pair, Reference reference, int architecture) {
  table.add_body(".reg .b32 x; xor.b32 x, a, 0x80000000; " + opcode + suffix(pair) + ".f32 d, x, a;", {pair, F32},
                 reference, architecture);
}

float2 with_negation(R r) { return {as<float>(r.a), -as<float>(r.a)}; }

// CUDA's host code keeps the sign of a NaN, which the instruction does not.
template <__nv_fp8_interpretation_t Kind>
u64 to_fp8(R r) {
  return std::isnan(as<float>(r.a)) ? 0x7F7F : __nv_cvt_float2_to_fp8x2(with_negation(r), __NV_SATFINITE, Kind);
}

template <__nv_fp8_interpretation_t Kind>
void add_fp8(Table& table, Type pair) {
  add_from_f32(table, "cvt.rn.satfinite", pair, to_fp8<Kind>, 89);
  table.add(
      "cvt.rn.f16x2" + suffix(pair), {F16x2, pair}, [](R r) { return bits(__nv_cvt_fp8x2_to_halfraw2(r.a, Kind)); },
      89);
  table.add(
      "cvt.rn.satfinite" + suffix(pair) + ".f16x2", {pair, F16x2},
      [](R r) {
        const auto one = [](u64 code) { return to_fp8<Kind>({bits(__half2float(as<__half>(code)))}) & 0xFF; };
        return one(r.a) | one(r.a >> 16) << 8;
      },
      89);
}

template <__nv_fp6_interpretation_t Kind>
void add_fp6(Table& table, Type pair) {
  add_from_f32(
      table, "cvt.rn.satfinite", pair,
      [](R r) -> u64 { return __nv_cvt_float2_to_fp6x2(with_negation(r), Kind, cudaRoundNearest); }, 100);
  table.add_body(
      "and.b16 a, a, 0x3F3F; cvt.rn.f16x2" + suffix(pair) + " d, a;", {F16x2, pair},
      [](R r) { return bits(__nv_cvt_fp6x2_to_halfraw2(r.a & 0x3F3F, Kind)); }, 100);
}

void add_microscaling(Table& table) {
  add_fp6<__NV_E2M3>(table, E2M3x2);
  add_fp6<__NV_E3M2>(table, E3M2x2);
  add_from_f32(
      table, "cvt.rn.satfinite", E2M1x2,
      [](R r) -> u64 { return __nv_cvt_float2_to_fp4x2(with_negation(r), __NV_E2M1, cudaRoundNearest); }, 100);
  table.add(
      "cvt.rn.f16x2.e2m1x2", {F16x2, E2M1x2}, [](R r) { return bits(__nv_cvt_fp4x2_to_halfraw2(r.a, __NV_E2M1)); },
      100);
  add_from_f32(
      table, "cvt.rz", UE8M0x2,
      [](R r) -> u64 { return __nv_cvt_float2_to_e8m0x2(with_negation(r), __NV_NOSAT, cudaRoundZero); }, 100);
  add_from_f32(
      table, "cvt.rp.satfinite", UE8M0x2,
      [](R r) -> u64 { return __nv_cvt_float2_to_e8m0x2(with_negation(r), __NV_SATFINITE, cudaRoundPosInf); }, 100);
  table.add(
      "cvt.rn.bf16x2.ue8m0x2", {BF16x2, UE8M0x2}, [](R r) { return bits(__nv_cvt_e8m0x2_to_bf162raw(r.a)); }, 100);
}

}  // namespace

Snippets conversion_snippets() {
  Table table;
  add_from_integer<std::int8_t>(table, S8);
  add_from_integer<std::uint8_t>(table, U8);
  add_from_integer<s32>(table, S32);
  add_from_integer<u32>(table, U32);
  add_from_integer<s64>(table, S64);
  add_from_integer<u64>(table, U64);
  add_halves(table);
  add_fp8<__NV_E4M3>(table, E4M3x2);
  add_fp8<__NV_E5M2>(table, E5M2x2);
  add_microscaling(table);
  table.add("cvt.f64.f32", {F64, F32}, [](R r) { return bits(double{as<float>(r.a)}); });
  table.add_rounded("cvt.#.f32.f64", {F32, F64}, [](R r) { return bits(static_cast<float>(as<double>(r.a))); });
  table.add_rounded("cvt.#i.f32.f32", {F32, F32}, [](R r) { return bits(std::nearbyint(as<float>(r.a))); });
  table.add("cvt.sat.f32.f32", {F32, F32},
            [](R r) { return bits(as<float>(r.a) > 0 ? std::fmin(as<float>(r.a), 1.0F) : 0.0F); });
  table.add("cvt.rna.tf32.f32", {B32, F32},
            [](R r) { return (std::isnan(as<float>(r.a)) ? r.a : r.a + 0x1000) & ~u64{0x1FFF}; });
  // These two are as ptxas emits and folds them.
  table.add_body("mov.b32 b, 0x7F800001; cvt.rna.tf32.f32 d, b;", {B32, Pred, F32},
                 [](R) -> u64 { return 0x7F800000; });
  table.add_body("mov.b32 b, 1; cvt.rp.ftz.f16.f32 d, b;", {F16, Pred, F32}, [](R) -> u64 { return 1; });
  // Registers may be wider than the types.
  table.add_body("cvt.s8.s32 d, a;", {S32, S32}, [](R r) -> u64 { return s64{as<std::int8_t>(r.a)}; });
  table.add_body("cvt.u16.s8 d, a;", {U32, S32}, [](R r) -> u64 { return static_cast<u16>(as<std::int8_t>(r.a)); });
  return table.snippets;
}

}  // namespace tile_verify::ptx::snippets
