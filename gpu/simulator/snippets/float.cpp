// The references are the CPU's own IEEE arithmetic in each rounding mode, and CUDA's host code for f16 and bf16.
#include "host.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>

namespace tile_verify::ptx::snippets {
namespace {

float f(u64 value) { return as<float>(value); }
float without_subnormal(float x) { return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x; }
float flushed_f(u64 value) { return without_subnormal(f(value)); }

template <class T>
T ordered_min(T a, T b) {
  return a == b && std::signbit(b) ? b : std::isnan(a) || b < a ? b : a;
}

template <class T>
void add_ieee(Table& table, Type t) {
  const std::string s = suffix(t);
  table.add_rounded("add.#" + s, {t, t, t}, [](R r) { return bits(as<T>(r.a) + as<T>(r.b)); });
  table.add_rounded("sub.#" + s, {t, t, t}, [](R r) { return bits(as<T>(r.a) - as<T>(r.b)); });
  table.add_rounded("mul.#" + s, {t, t, t}, [](R r) { return bits(as<T>(r.a) * as<T>(r.b)); });
  table.add_rounded("div.#" + s, {t, t, t}, [](R r) { return bits(as<T>(r.a) / as<T>(r.b)); });
  table.add_rounded("fma.#" + s, {t, t, t, t}, [](R r) { return bits(std::fma(as<T>(r.a), as<T>(r.b), as<T>(r.c))); });
  table.add_rounded("rcp.#" + s, {t, t}, [](R r) { return bits(1 / as<T>(r.a)); });
  table.add_rounded("sqrt.#" + s, {t, t}, [](R r) { return bits(std::sqrt(as<T>(r.a))); });
  table.add("neg" + s, {t, t}, [](R r) { return bits(-as<T>(r.a)); });
  table.add("abs" + s, {t, t}, [](R r) { return bits(std::abs(as<T>(r.a))); });
  table.add("copysign" + s, {t, t, t}, [](R r) { return bits(std::copysign(as<T>(r.b), as<T>(r.a))); });
  table.add("min" + s, {t, t, t}, [](R r) { return bits(ordered_min(as<T>(r.a), as<T>(r.b))); });
  table.add("max" + s, {t, t, t}, [](R r) { return bits(-ordered_min(-as<T>(r.a), -as<T>(r.b))); });
  table.add("testp.finite" + s, {Pred, t}, [](R r) -> u64 { return std::isfinite(as<T>(r.a)); });
  table.add("testp.infinite" + s, {Pred, t}, [](R r) -> u64 { return std::isinf(as<T>(r.a)); });
  table.add("testp.notanumber" + s, {Pred, t}, [](R r) -> u64 { return std::isnan(as<T>(r.a)); });
  table.add("testp.subnormal" + s, {Pred, t}, [](R r) -> u64 { return std::fpclassify(as<T>(r.a)) == FP_SUBNORMAL; });
}

template <class T>
void add_comparisons(Table& table, Type t, int architecture) {
  const auto add = [&](const char* name, Reference reference) {
    table.add("setp." + (name + suffix(t)), {Pred, t, t}, reference, architecture);
  };
  add("eq", [](R r) -> u64 { return as<T>(r.a) == as<T>(r.b); });
  add("ne", [](R r) -> u64 { return as<T>(r.a) < as<T>(r.b) || as<T>(r.a) > as<T>(r.b); });
  add("lt", [](R r) -> u64 { return as<T>(r.a) < as<T>(r.b); });
  add("le", [](R r) -> u64 { return as<T>(r.a) <= as<T>(r.b); });
  add("gt", [](R r) -> u64 { return as<T>(r.a) > as<T>(r.b); });
  add("ge", [](R r) -> u64 { return as<T>(r.a) >= as<T>(r.b); });
  add("equ", [](R r) -> u64 { return !(as<T>(r.a) < as<T>(r.b) || as<T>(r.a) > as<T>(r.b)); });
  add("neu", [](R r) -> u64 { return !(as<T>(r.a) == as<T>(r.b)); });
  add("ltu", [](R r) -> u64 { return !(as<T>(r.a) >= as<T>(r.b)); });
  add("leu", [](R r) -> u64 { return !(as<T>(r.a) > as<T>(r.b)); });
  add("gtu", [](R r) -> u64 { return !(as<T>(r.a) <= as<T>(r.b)); });
  add("geu", [](R r) -> u64 { return !(as<T>(r.a) < as<T>(r.b)); });
  add("num", [](R r) -> u64 { return as<T>(r.a) <= as<T>(r.b) || as<T>(r.a) > as<T>(r.b); });
  add("nan", [](R r) -> u64 { return !(as<T>(r.a) <= as<T>(r.b) || as<T>(r.a) > as<T>(r.b)); });
}

// CUDA has no host fma for these types. The CPU's truncates, and says whether it was exact.
template <class T>
u64 narrow_fma(R r) {
  const auto wide = [](u64 value) { return double{static_cast<float>(as<T>(value))}; };
  const volatile double a = wide(r.a);
  const volatile double b = wide(r.b);
  const volatile double c = wide(r.c);
  std::fesetround(FE_TOWARDZERO);
  std::feclearexcept(FE_INEXACT);
  const volatile double sum = std::fma(a, b, c);
  const u64 inexact = std::fetestexcept(FE_INEXACT) != 0 ? 1 : 0;
  std::fesetround(FE_TONEAREST);
  return bits(T(as<double>(bits(double{sum}) | inexact)));
}

template <class T, T (*Operation)(T, T)>
u64 cuda_binary(R r) {
  return bits(Operation(as<T>(r.a), as<T>(r.b)));
}

// The host's __hmax_nan does not put +0 above -0 for bf16, as its documentation and the instruction do.
template <class T>
u64 max_keeping_nan(R r) {
  return __hisnan(as<T>(r.a)) || __hisnan(as<T>(r.b)) ? 0x7FFF : cuda_binary<T, __hmax>(r);
}

template <class T>
u64 cuda_negation(R r) {
  return bits(__hneg(as<T>(r.a)));
}

template <Reference One>
void add_alone_and_paired(Table& table, const std::string& opcode, Type pair, std::size_t sources, int architecture) {
  table.add(opcode + suffix(element_of(pair)), std::vector(sources + 1, element_of(pair)), One, architecture);
  table.add(opcode + suffix(pair), std::vector(sources + 1, pair), halves<One>, architecture);
}

template <class T>
void add_narrow(Table& table, Type pair, int architecture) {
  add_alone_and_paired<cuda_binary<T, __hadd>>(table, "add.rn", pair, 2, architecture);
  add_alone_and_paired<cuda_binary<T, __hsub>>(table, "sub.rn", pair, 2, architecture);
  add_alone_and_paired<cuda_binary<T, __hmul>>(table, "mul.rn", pair, 2, architecture);
  add_alone_and_paired<cuda_binary<T, __hmin>>(table, "min", pair, 2, 80);
  add_alone_and_paired<cuda_binary<T, __hmax>>(table, "max", pair, 2, 80);
  add_alone_and_paired<max_keeping_nan<T>>(table, "max.NaN", pair, 2, 80);
  add_alone_and_paired<cuda_negation<T>>(table, "neg", pair, 1, 80);
  add_alone_and_paired<narrow_fma<T>>(table, "fma.rn", pair, 3, 80);
  add_comparisons<T>(table, element_of(pair), architecture);
}

void add_approximate(Table& table) {
  const auto add = [&](const char* opcode, std::vector<Type> types, Reference reference) {
    table.add(opcode, std::move(types), reference).is_approximate = true;
  };
  add("ex2.approx.f32", {F32, F32}, [](R r) { return bits(static_cast<float>(exp2l(f(r.a)))); });
  add("ex2.approx.ftz.f32", {F32, F32},
      [](R r) { return bits(without_subnormal(static_cast<float>(exp2l(flushed_f(r.a))))); });
  add("lg2.approx.f32", {F32, F32}, [](R r) { return bits(static_cast<float>(log2l(f(r.a)))); });
  add("sin.approx.f32", {F32, F32}, [](R r) { return bits(static_cast<float>(sinl(f(r.a)))); });
  add("cos.approx.f32", {F32, F32}, [](R r) { return bits(static_cast<float>(cosl(f(r.a)))); });
  add("tanh.approx.f32", {F32, F32}, [](R r) { return bits(static_cast<float>(tanhl(f(r.a)))); });
  add("rsqrt.approx.f32", {F32, F32}, [](R r) { return bits(static_cast<float>(1 / sqrtl(f(r.a)))); });
  add("rcp.approx.ftz.f32", {F32, F32}, [](R r) { return bits(without_subnormal(1 / flushed_f(r.a))); });
  add("div.full.f32", {F32, F32, F32}, [](R r) { return bits(f(r.a) / f(r.b)); });
}

}  // namespace

Snippets float_snippets() {
  Table table;
  add_ieee<float>(table, F32);
  add_ieee<double>(table, F64);
  add_comparisons<float>(table, F32, 80);
  add_comparisons<double>(table, F64, 80);
  add_narrow<__half>(table, F16x2, 80);
  add_narrow<__nv_bfloat16>(table, BF16x2, 90);
  add_approximate(table);
  const std::vector two{F32, F32, F32};
  table.add("add.ftz.f32", two, [](R r) { return bits(without_subnormal(flushed_f(r.a) + flushed_f(r.b))); });
  // Twice the product is normal at the edge, so it is rounded at full precision.
  table.add("mul.rn.ftz.f32", two, [](R r) {
    const double product = double{flushed_f(r.a)} * flushed_f(r.b);
    const bool is_tiny = std::abs(static_cast<float>(2 * product)) < 0x1p-125F;
    return bits(static_cast<float>(is_tiny ? std::copysign(0.0, product) : product));
  });
  table.add("add.rn.f32.bf16", {F32, BF16, F32}, [](R r) { return bits(f(r.a << 16) + f(r.b)); }, 100);
  table.add("sub.rn.f32.f16", {F32, F16, F32}, [](R r) { return bits(__half2float(as<__half>(r.a)) - f(r.b)); }, 100);
  table
      .add(
          "fma.rz.f32.bf16", {F32, BF16, BF16, F32},
          [](R r) { return bits(std::fma(f(r.a << 16), f(r.b << 16), f(r.c))); }, 100)
      .host_rounding = FE_TOWARDZERO;
  table.add(
      "mul.rn.f32x2", {F32x2, F32x2, F32x2},
      [](R r) { return bits(f(r.a) * f(r.b)) | bits(f(r.a >> 32) * f(r.b >> 32)) << 32; }, 100);
  table.add(
      "max.abs.f32", {F32, F32, F32, F32},
      [](R r) { return bits(std::fmax(std::fmax(std::abs(f(r.a)), std::abs(f(r.b))), std::abs(f(r.c)))); }, 100);
  table.add("add.sat.f32", two,
            [](R r) { return bits(f(r.a) + f(r.b) > 0 ? std::fmin(f(r.a) + f(r.b), 1.0F) : 0.0F); });
  table.add("min.ftz.f32", two, [](R r) { return bits(ordered_min(flushed_f(r.a), flushed_f(r.b))); });
  table.add("setp.lt.ftz.f32", {Pred, F32, F32}, [](R r) -> u64 { return flushed_f(r.a) < flushed_f(r.b); });
  table.add("slct.b32.f32", {B32, B32, B32, F32}, [](R r) { return f(r.c) >= 0 ? r.a : r.b; });
  table.add("add.rn.sat.f16", {F16, F16, F16}, cuda_binary<__half, __hadd_sat>);
  table.add("set.lt.f16x2.f16x2", {F16x2, F16x2, F16x2},
            halves<[](R r) { return bits(__half(as<__half>(r.a) < as<__half>(r.b) ? 1.0F : 0.0F)); }>);
  table.add_body("setp.gt.f16x2 _|d, a, b;", {Pred, F16x2, F16x2},
                 [](R r) -> u64 { return as<__half>(r.a >> 16) > as<__half>(r.b >> 16); });
  table.add_body("mul.rn.f32 d, a, 1.5e-1;", {F32, F32}, [](R r) { return bits(f(r.a) * 0.15F); });
  table.add_body("st.f32 [%rd1], a; red.add.f32 [%rd1], b; ld.f32 d, [%rd1];", two,
                 [](R r) { return bits(without_subnormal(flushed_f(r.a) + flushed_f(r.b))); });
  table.add_body("st.b32 [%rd1], a; red.add.noftz.f16x2 [%rd1], b; ld.b32 d, [%rd1];", {F16x2, F16x2, F16x2},
                 halves<cuda_binary<__half, __hadd>>);
  return table.snippets;
}

}  // namespace tile_verify::ptx::snippets
