// Floating-point arithmetic. An approximate instruction gives the correctly rounded result, and leaves a remark.
#include "instructions/usual_floats.hpp"

namespace tile_verify::ptx {
namespace floating {

using enum Type;

enum Operation : u8 { kAdd, kSubtract, kMultiply, kFusedMultiplyAdd, kDivide, kReciprocal, kRoot };
enum Estimate : u8 { kFastDivide, kInverseRoot, kExp2, kLog2, kSine, kCosine, kTanh };

template <Operation Which, class T>
T natively(T a, T b, T c) {
  switch (Which) {
    case kAdd: return a + b;
    case kSubtract: return a - b;
    case kMultiply: return a * b;
    case kFusedMultiplyAdd: return std::fma(a, b, c);
    case kDivide: return a / b;
    case kReciprocal: return 1 / a;
    default: return std::sqrt(a);
  }
}

// A double holds a product of narrower floats exactly, and a quotient or a root closely enough to round it again.
template <Operation Which, Type T>
u64 exactly(u64 x, u64 y, u64 z, Mode mode) {
  constexpr FloatFormat kFormat = format_of(T);
  const double a = widened(kFormat, x, mode.ftz);
  const double b = widened(kFormat, y, mode.ftz);
  const double c = widened(kFormat, z, mode.ftz);
  if constexpr (T == F64) {
    const volatile double operands[] = {a, b, c};
    return finished(
        kFormat,
        in_rounding(mode.rounding, [&] { return natively<Which, double>(operands[0], operands[1], operands[2]); }),
        mode);
  } else if constexpr (Which == kAdd || Which == kSubtract) {
    return finished(kFormat, sum_to_odd(a, Which == kAdd ? b : -b, mode.rounding), mode);
  } else if constexpr (Which == kFusedMultiplyAdd) {
    return finished(kFormat, sum_to_odd(a * b, c, mode.rounding), mode);
  } else {
    return finished(kFormat, natively<Which>(a, b, c), mode);
  }
}

u64 estimated(u64 x, u64 y, Mode mode) {
  const FloatFormat format = format_of(mode.type);
  const double a = widened(format, x, mode.ftz);
  const double b = widened(format, y, mode.ftz);
  switch (mode.variant) {
    // It multiplies by a reciprocal, which is zero for the largest divisors.
    case kFastDivide: return finished(format, std::abs(b) > 0x1p126 ? a * std::copysign(0.0, b) : a / b, mode);
    case kInverseRoot: return finished(format, 1 / std::sqrt(a), mode);
    case kExp2: return finished(format, std::exp2(a), mode);
    case kLog2: return finished(format, std::log2(a), mode);
    case kSine: return finished(format, std::sin(a), mode);
    case kCosine: return finished(format, std::cos(a), mode);
    default: return finished(format, std::tanh(a), mode);
  }
}

// `variant` is 1 for max. Zeros are ordered by sign, and one NaN is ignored.
template <Type T>
u64 extreme(u64 x, u64 y, Mode mode) {
  constexpr FloatFormat kFormat = format_of(T);
  const u64 kept = mode.xorsign ? kFormat.sign() - 1 : 2 * kFormat.sign() - 1;
  const u64 sign = mode.xorsign ? (x ^ y) & kFormat.sign() : 0;
  x = (mode.ftz ? flushed(kFormat, x) : x) & kept;
  y = (mode.ftz ? flushed(kFormat, y) : y) & kept;
  const auto is_nan = [&](u64 bits) { return (bits & ~kFormat.sign()) > kFormat.infinity(); };
  const auto rank = [&](u64 bits) { return (bits & kFormat.sign()) != 0 ? ~bits & kept : bits | kFormat.sign(); };
  if (mode.keeps_nan ? is_nan(x) || is_nan(y) : is_nan(x) && is_nan(y)) return kFormat.nan();
  if (is_nan(x) || is_nan(y)) return sign | (is_nan(x) ? y : x);
  return sign | ((rank(x) < rank(y)) == (mode.variant == 0) ? x : y);
}

u64 with_sign_changed(u64 a, u64 cleared, u64 flipped, Mode mode) {
  return ((mode.ftz ? flushed(format_of(mode.type), a) : a) & ~cleared) ^ flipped;
}

u64 with_sign_of(u64 sign_source, u64 a, u64 sign) { return (a & ~sign) | (sign_source & sign); }

// `variant` counts finite, infinite, number, notanumber, normal, subnormal. PTX calls zero normal.
bool is_of_class(u64 bits, Mode mode) {
  const FloatFormat format = format_of(mode.type);
  const u64 code = bits & (format.sign() - 1);
  const bool finite = code < format.infinity();
  const bool nan = code > format.infinity();
  const bool subnormal = code != 0 && code >> format.fraction_bits == 0;
  return std::array{finite, !finite && !nan, !nan, nan, finite && !subnormal, subnormal}[mode.variant];
}

Type take_float_type(Instruction& in) { return in.take_type({F16, BF16, F32, F64, F16x2, BF16x2, F32x2}); }

template <Operation Which>
Rule exact_rule(Instruction& in, Mode mode) {
  if (mode.rounding == Rounding::NearestEven && !mode.sat && !mode.relu) {
    constexpr auto kNative = natively<Which, float>;
    if (mode.type == F32)
      return mode.ftz ? usual::shortcut<usual::flushing<kNative>, exactly<Which, F32>>() : rule<kNative>();
    if constexpr (Which <= kFusedMultiplyAdd) {
      constexpr bool kIsFused = Which == kFusedMultiplyAdd;
      if (mode.type == F16 && !mode.ftz)
        return usual::shortcut<usual::narrow<kNative, F16, kIsFused>, exactly<Which, F16>>();
      if (mode.type == BF16 && !mode.ftz)
        return usual::shortcut<usual::narrow<kNative, BF16, kIsFused>, exactly<Which, BF16>>();
    }
  }
  if constexpr (Which >= kDivide) {
    in.require(mode.type == F32 || mode.type == F64);
    return mode.type == F32 ? rule<exactly<Which, F32>>() : rule<exactly<Which, F64>>();
  } else {
    return for_float(in, mode.type, [](auto type) { return rule<exactly<Which, type()>>(); });
  }
}

// As in add.f32.bf16, where every source but the last is narrow.
void widen_sources(Instruction& in, Slots& sources, Type narrow) {
  for (Slot& source : std::span(sources).first(sources.size() - 1)) {
    const Slot wide = in.temporary(32);
    in.lower_to(narrow == F16 ? "cvt.f32.f16" : "cvt.f32.bf16", {{{register_term(wide)}}, {{register_term(source)}}});
    source = wide;
  }
}

template <Operation Which>
void decode_arithmetic(Instruction& in) {
  const Type type = take_float_type(in);
  const auto narrow = type == F32 && Which != kMultiply ? in.take_one_of({"f16", "bf16"}) : std::nullopt;
  const std::optional<Rounding> rounding = take_rounding(in);
  const Mode mode{.type = element_of(type),
                  .rounding = rounding.value_or(Rounding::NearestEven),
                  .ftz = in.take("ftz"),
                  .sat = in.take("sat"),
                  .relu = in.take("relu")};
  Slots sources = in.sources_from(1, type, Which == kFusedMultiplyAdd ? 3 : 2);
  if (narrow) widen_sources(in, sources, *narrow == 0 ? F16 : BF16);
  for (const Slot source : sources) {
    const auto product = in.builder().fusable_site(source);
    if (product && !rounding && Which <= kSubtract) in.remark(Remark::Kind::Fusable, *product);
  }
  const Slot result = compute_each(in, type, exact_rule<Which>(in, mode), in.result(), sources, mode);
  if (Which == kMultiply && !rounding) in.builder().mark_fusable(result, in.builder().site());
}

template <Estimate Which>
void decode_estimate(Instruction& in) {
  in.require(in.take("approx"));
  const Type type = take_float_type(in);
  const Mode mode{.type = element_of(type), .variant = Which, .ftz = in.take("ftz")};
  in.remark(Remark::Kind::Approximate);
  const Rule chosen = Which != kExp2 || type != F32 ? rule<estimated>()
                      : mode.ftz                    ? usual::shortcut<usual::power_of_two<true>, estimated>()
                                                    : usual::shortcut<usual::power_of_two<false>, estimated>();
  compute_each(in, type, chosen, in.result(), in.sources_from(1, type, Which == kFastDivide ? 2 : 1), mode);
}

template <Operation Which>
void decode_quotient_or_root(Instruction& in) {
  const std::optional<Rounding> rounding = take_rounding(in);
  if (!rounding && Which == kDivide && !in.take("full")) return decode_estimate<kFastDivide>(in);
  in.require(rounding || Which == kDivide || in.take("approx"));
  const Mode mode{
      .type = in.take_type({F32, F64}), .rounding = rounding.value_or(Rounding::NearestEven), .ftz = in.take("ftz")};
  if (!rounding) in.remark(Remark::Kind::Approximate);
  in.compute(exact_rule<Which>(in, mode), in.result(), in.sources_from(1, mode.type, Which == kDivide ? 2 : 1), mode);
}

template <bool IsMax>
Rule f32_extreme(Mode mode) {
  return mode.ftz ? usual::shortcut<usual::extreme<IsMax, true>, extreme<F32>>()
                  : usual::shortcut<usual::extreme<IsMax, false>, extreme<F32>>();
}

Rule extreme_rule(Instruction& in, Mode mode) {
  if (mode.type == F32 && !mode.xorsign) return mode.variant != 0 ? f32_extreme<true>(mode) : f32_extreme<false>(mode);
  return for_float(in, mode.type, [](auto element) { return rule<extreme<element()>>(); });
}

void decode_extreme(Instruction& in) {
  const Type type = take_float_type(in);
  const Mode mode{.type = element_of(type),
                  .variant = in.mnemonic() == "max",
                  .ftz = in.take("ftz"),
                  .keeps_nan = in.take("NaN"),
                  .xorsign = in.take("xorsign")};
  const bool of_magnitudes = in.take("abs");
  in.require(in.operand_count() == 4 ? !mode.xorsign && type == F32 : of_magnitudes == mode.xorsign);
  const Rule chosen = extreme_rule(in, mode);
  Slots sources = in.sources_from(1, type, in.operand_count() == 4 ? 3 : 2);
  if (sources.size() == 3) {
    for (Slot& source : sources) source = of_magnitudes ? field_of(in, in.temporary(32), source, 0, 31) : source;
    sources = {in.compute(chosen, in.temporary(32), {sources[0], sources[1]}, mode), sources[2]};
  }
  compute_each(in, type, chosen, in.result(), sources, mode);
}

void decode_sign_change(Instruction& in) {
  const Type type = take_float_type(in);
  const Mode mode{.type = element_of(type), .ftz = in.take("ftz")};
  const u64 sign = format_of(mode.type).sign();
  const Slot signs = in.constant(is_pair(type) ? sign | sign << bits_of(mode.type) : sign);
  const Slot value = in.sources_from(1, type, 1)[0];
  const auto product = in.builder().fusable_site(value);
  const bool negates = in.mnemonic() == "neg";
  compute_each(in, type, rule<with_sign_changed>(), in.result(),
               {value, negates ? kZero : signs, negates ? signs : kZero}, mode);
  if (product && negates) in.builder().mark_fusable(in.result(), *product);
}

void decode_copysign(Instruction& in) {
  const Type type = in.take_type({F32, F64});
  const Slots sources = in.sources_from(1, type, 2);
  in.compute(rule<with_sign_of>(Flow::Bitwise), in.result(),
             {sources[0], sources[1], in.constant(format_of(type).sign())});
}

void decode_class_test(Instruction& in) {
  const Mode mode{.type = in.take_type({F32, F64}),
                  .variant = in.require_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"})};
  in.compute(rule<is_of_class>(), in.result(), in.sources_from(1, mode.type, 1), mode);
}

constexpr Mnemonic kMnemonics[] = {
    {"add", decode_arithmetic<kAdd>},
    {"sub", decode_arithmetic<kSubtract>},
    {"mul", decode_arithmetic<kMultiply>},
    {"fma", decode_arithmetic<kFusedMultiplyAdd>},
    {"mad", decode_arithmetic<kFusedMultiplyAdd>},
    {"div", decode_quotient_or_root<kDivide>},
    {"rcp", decode_quotient_or_root<kReciprocal>},
    {"sqrt", decode_quotient_or_root<kRoot>},
    {"rsqrt", decode_estimate<kInverseRoot>},
    {"ex2", decode_estimate<kExp2>},
    {"lg2", decode_estimate<kLog2>},
    {"sin", decode_estimate<kSine>},
    {"cos", decode_estimate<kCosine>},
    {"tanh", decode_estimate<kTanh>},
    {"min", decode_extreme},
    {"max", decode_extreme},
    {"abs", decode_sign_change},
    {"neg", decode_sign_change},
    {"copysign", decode_copysign},
    {"testp", decode_class_test},
};

}  // namespace floating

std::span<const Mnemonic> float_mnemonics() { return floating::kMnemonics; }

}  // namespace tile_verify::ptx
