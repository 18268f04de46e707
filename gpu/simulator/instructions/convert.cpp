// cvt, between any two of the integer and float types, and pairs of them.
#include "instructions/usual_floats.hpp"

namespace tile_verify::ptx {
namespace conversion {

using enum Type;

template <class T>
T same_value(T a) {
  return a;
}

Rule extension_of(Instruction& in, Type type) {
  if (bits_of(type) == 8)
    return is_signed(type) ? rule<same_value<s8>>(Flow::Bitwise) : rule<same_value<u8>>(Flow::Bitwise);
  return for_integer(in, type, []<class T>(T) { return rule<same_value<T>>(Flow::Bitwise); });
}

// An integer source has been extended to 64 bits.
__int128_t integer_value(u64 a, Mode mode) {
  return is_signed(mode.source_type) ? __int128_t{static_cast<s64>(a)} : __int128_t{a};
}

// `variant` is the width of an integer result.
u64 clamped(__int128_t value, Mode mode) {
  const __int128_t most = low_bits(mode.variant - (is_signed(mode.type) ? 1 : 0));
  return static_cast<u64>(std::clamp<__int128_t>(value, is_signed(mode.type) ? -most - 1 : 0, most));
}

u64 integer_saturated(u64 a, Mode mode) { return clamped(integer_value(a, mode), mode); }

template <class T>
float to_nearest_f32(T a) {
  return static_cast<float>(a);
}

u64 integer_to_float(u64 a, Mode mode) {
  const bool negative = integer_value(a, mode) < 0;
  if (mode.type == F64) {
    const volatile u64 bits = a;
    const double value = in_rounding(mode.rounding, [&] {
      // Both halves are exact, so only their sum rounds. Zero is +0 in every mode.
      const double high = negative ? static_cast<s32>(bits >> 32) : static_cast<double>(static_cast<u32>(bits >> 32));
      return high * 0x1p32 + static_cast<u32>(bits);
    });
    return finished(format_of(F64), value, mode);
  }
  u64 magnitude = negative ? -a : a;
  if (magnitude >> 53 != 0) magnitude = (magnitude & ~u64{0x7FF}) | ((magnitude & 0x7FF) != 0 ? 0x800 : 0);  // To odd.
  return finished(format_of(mode.type), negative ? -static_cast<double>(magnitude) : static_cast<double>(magnitude),
                  mode);
}

double whole(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::TowardZero: return std::trunc(value);
    case Rounding::Down: return std::floor(value);
    case Rounding::Up: return std::ceil(value);
    default: return std::nearbyint(value);
  }
}

// In a conversion, .ftz applies to f32 alone, and ptxas drops it from one to f16.
double float_value(u64 a, Mode mode) {
  const bool flushes = mode.ftz && mode.source_type == F32 && mode.type != F16;
  if (mode.source_type != UE8M0) return widened(format_of(mode.source_type), a, flushes);
  return (a & 0xFF) == 0xFF ? std::numeric_limits<double>::quiet_NaN() : power_of_two(static_cast<int>(a & 0xFF) - 127);
}

u64 float_to_integer(u64 a, Mode mode) {
  const double value = whole(float_value(a, mode), mode.rounding);
  if (!std::isnan(value)) return clamped(static_cast<__int128_t>(std::clamp(value, -0x1p64, 0x1p64)), mode);
  return mode.source_type == F64 || mode.variant == 64
             ? extended(u64{1} << (mode.variant - 1), mode.variant, is_signed(mode.type))
             : 0;
}

u64 exponent_code(double magnitude, Mode mode) {
  if (std::isnan(magnitude)) return 0xFF;
  const int exponent = std::ilogb(std::clamp(magnitude, 0x1p-127, 0x1p128));
  const bool rounds_up = mode.rounding == Rounding::Up && magnitude > power_of_two(exponent);
  return std::min(exponent + 127 + (rounds_up ? 1 : 0), mode.satfinite ? 0xFE : 0xFF);
}

u64 float_to_float(u64 a, Mode mode) {
  const double value = mode.integral ? whole(float_value(a, mode), mode.rounding) : float_value(a, mode);
  if (mode.type == UE8M0) return exponent_code(std::abs(value), mode);
  mode.ftz = mode.ftz && mode.type == F32;
  const u64 bits = finished(format_of(mode.type), value, mode);
  return mode.type == TF32 ? bits << 13 : bits;
}

// ptxas makes cvt.rna an integer sum and a mask, so a NaN with only low bits becomes an infinity.
u32 to_tf32_away(u32 a, Mode mode) {
  constexpr u32 kUnit = 1 << 13;
  const auto is_finite = [](u32 bits) { return std::isfinite(std::bit_cast<float>(bits)); };
  const u32 rounded = (is_finite(a) ? a + kUnit / 2 : a) & -kUnit;
  return mode.satfinite && !is_finite(rounded) ? rounded - kUnit : rounded;
}

// The conversions of every dequantizer's inner loop, with their formats known to the compiler.
template <Type From>
float to_f32(u32 a) {
  return usual::number(usual::to_f32<From>(a));
}

template <Type From>
const auto kF16OfFp8 = [] {
  std::array<u16, 256> codes{};
  for (u64 code = 0; code < codes.size(); ++code)
    codes[code] = static_cast<u16>(float_to_float(code, {.type = F16, .source_type = From}));
  return codes;
}();

template <Type From>
u64 fp8_to_f16(u64 a) {
  return kF16OfFp8<From>[a & 0xFF];
}

Rule float_rule(Mode mode) {
  if (mode.type == TF32 && mode.rounding == Rounding::NearestAway) return rule<to_tf32_away>();
  if (mode.rounding == Rounding::NearestEven && !mode.integral && !mode.ftz && !mode.sat && !mode.relu &&
      !mode.satfinite) {
    if (mode.type == F32 && mode.source_type == F16) return rule<to_f32<F16>>();
    if (mode.type == F32 && mode.source_type == BF16) return rule<to_f32<BF16>>();
    if (mode.type == F16 && mode.source_type == E4M3) return rule<fp8_to_f16<E4M3>>();
    if (mode.type == F16 && mode.source_type == E5M2) return rule<fp8_to_f16<E5M2>>();
    if (mode.type == F16 && mode.source_type == F32) return rule<usual::from_f32<F16>>();
    if (mode.type == BF16 && mode.source_type == F32) return rule<usual::from_f32<BF16>>();
  }
  return rule<float_to_float>();
}

void convert_integer(Instruction& in, Slot result, Slot value, Mode mode) {
  const Type from = mode.source_type;
  if (is_integer(mode.type) && !mode.sat) {
    const bool widens = bits_of(mode.type) > bits_of(from);
    in.compute(extension_of(in, widens ? from : mode.type), result, {value});
    if (widens && is_signed(from) && !is_signed(mode.type)) in.compute(extension_of(in, mode.type), result, {result});
    return;
  }
  const bool is_usual = mode.type == F32 && from != U64 && mode.rounding == Rounding::NearestEven && !mode.sat;
  if (is_usual && bits_of(from) == 32 && in.builder().width_of(value) == 32) {
    in.compute(from == S32 ? rule<to_nearest_f32<s32>>() : rule<to_nearest_f32<u32>>(), result, {value});
    return;
  }
  const Rule chosen = is_integer(mode.type)            ? rule<integer_saturated>()
                      : is_usual && bits_of(from) < 32 ? rule<to_nearest_f32<s32>>()
                      : is_usual                       ? rule<to_nearest_f32<s64>>()
                                                       : rule<integer_to_float>();
  in.compute(chosen, result, {in.compute(extension_of(in, from), in.temporary(64), {value})}, mode);
}

void convert(Instruction& in, Slot result, Slot value, Mode mode) {
  if (is_integer(mode.source_type)) return convert_integer(in, result, value, mode);
  // What is suspect in the rest of a wider register is not part of the value.
  const int bits = bits_of(mode.source_type);
  if (in.builder().width_of(value) > bits) value = field_of(in, in.temporary(bits), value, 0, bits);
  in.compute(is_integer(mode.type) ? rule<float_to_integer>() : float_rule(mode), result, {value}, mode);
}

Mode take_mode(Instruction& in, Type to, Type from) {
  Mode mode{.type = element_of(to),
            .source_type = element_of(from),
            .variant = static_cast<u8>(bits_of(element_of(to))),
            .ftz = in.take("ftz"),
            .sat = in.take("sat"),
            .relu = in.take("relu"),
            .satfinite = in.take("satfinite")};
  if (const auto integral = in.take_one_of({"rni", "rzi", "rmi", "rpi"})) {
    mode.rounding = static_cast<Rounding>(*integral);
    mode.integral = true;
  } else {
    mode.rounding = in.take("rna") ? Rounding::NearestAway : take_rounding(in).value_or(Rounding::NearestEven);
  }
  return mode;
}

void decode_cvt(Instruction& in) {
  if (in.take("pack")) return decode_pack(in);
  const Type to = in.take_type();
  const Type from = in.take_type();
  const Mode mode = take_mode(in, to, from);
  in.require(to != Pred && from != Pred && from != TF32 && (is_pair(to) || !is_pair(from)));
  in.require(is_float(mode.source_type) || (!is_pair(to) && !mode.relu && (is_integer(to) || bits_of(to) >= 16)));
  in.require(!is_integer(mode.type) || is_integer(from) || mode.integral);
  if (!is_pair(to)) return convert(in, in.result(), in.sources_from(1, from, 1)[0], mode);
  const Slots sources = in.sources_from(1, from, is_pair(from) ? 1 : 2);
  const int source_bits = bits_of(mode.source_type);
  const std::array halves{in.temporary(mode.variant), in.temporary(mode.variant)};
  for (int half = 0; half < 2; ++half) {
    // Of two separate sources, the first becomes the upper half.
    const Slot value = is_pair(from)
                           ? field_of(in, in.temporary(source_bits), sources[0], half * source_bits, source_bits)
                           : sources[1 - half];
    convert(in, halves[half], value, mode);
  }
  joined(in, in.result(), halves[0], halves[1], mode.variant);
}

constexpr Mnemonic kMnemonics[] = {{"cvt", decode_cvt}};

}  // namespace conversion

std::span<const Mnemonic> conversion_mnemonics() { return conversion::kMnemonics; }

}  // namespace tile_verify::ptx
