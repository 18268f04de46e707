// Integer arithmetic. Where the low bits of a result do not depend on the type, one 64-bit rule serves them all.
#include "instructions/lanewise.hpp"
#include "machine/warp.hpp"

#include <algorithm>
#include <limits>

namespace tile_verify::ptx {
namespace integer {

using enum Type;

template <class T>
using Wider = std::conditional_t<sizeof(T) == 8, std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>,
                                 std::conditional_t<std::is_signed_v<T>, s64, u64>>;

u64 add(u64 a, u64 b) { return a + b; }
u64 subtract(u64 a, u64 b) { return a - b; }
s32 saturated(s64 value) { return static_cast<s32>(std::clamp<s64>(value, INT32_MIN, INT32_MAX)); }
s32 add_saturating(s32 a, s32 b) { return saturated(s64{a} + b); }
s32 subtract_saturating(s32 a, s32 b) { return saturated(s64{a} - b); }

// A difference is a + ~b + carry, so the flag is set where nothing was borrowed. The manual has it the other way round,
// which shows only if a chain mixes sums and differences.
u64 add_with_carry(u64 a, u64 b, bool carry, Mode mode) { return a + (mode.variant != 0 ? ~b : b) + carry; }

bool carry_out(u64 a, u64 b, bool carry, Mode mode) {
  const int bits = bits_of(mode.type);
  const __uint128_t x = a & low_bits(bits);
  const __uint128_t y = (mode.variant != 0 ? ~b : b) & low_bits(bits);
  return (x + y + carry) >> bits != 0;
}

template <class T>
T multiply_low(T a, T b, T c) {
  return a * b + c;
}

template <class T>
u64 multiply_wide(T a, T b, u64 c) {
  return static_cast<u64>(Wider<T>{a} * b) + c;
}

template <class T>
u64 multiply_high(T a, T b, u64 c) {
  return static_cast<u64>(Wider<T>{a} * b >> kBits<T>) + c;
}

u64 multiply_24(u64 a, u64 b, u64 c, Mode mode) {
  return (extended(a, 24, is_signed(mode.type)) * extended(b, 24, is_signed(mode.type)) >> mode.variant) + c;
}

template <class T>
u64 divide(T a, T b) {
  if (b == 0) return ~u64{0};
  return std::is_signed_v<T> && b == T(-1) ? -static_cast<u64>(a) : static_cast<u64>(a / b);
}

template <class T>
u64 remainder(T a, T b) {
  if (b == 0) return ~u64{0};
  return std::is_signed_v<T> && b == T(-1) ? 0 : static_cast<u64>(a % b);
}

// PTX leaves the result to the machine, so it is as unknown as memory that nothing wrote.
void distrust_division_by_zero(Warp& warp, const Op& op, Mask lanes) {
  const Lanes& divisors = warp[op.source(1)];
  const u64 width = low_bits(bits_of(op.mode.type));
  u64 zeros = 0;
  for_lanes(lanes, [&](int lane) { zeros |= (divisors[lane] & width) == 0 ? 1 : 0; });
  if (zeros == 0 && warp.tainted_sources(op) == 0) {
    const Lanes& answers = warp[op.source(0)];
    Lanes& result = warp.writable(op.result(0));
    for_lanes(lanes, [&](int lane) { result[lane] = answers[lane]; });
    return warp.clear_taint(op.result(0), lanes);
  }
  for (const int lane : LanesOf{lanes}) {
    Taint taint = warp.taint(op.source(0), lane);
    if ((divisors[lane] & width) == 0 && taint.bits == 0) {
      taint = {width, warp.machine.findings.suspect(FaultKind::UninitializedRead, warp.actor(lane, op), {},
                                                    "a division by zero has no defined result")};
    }
    warp.put(op.result(0), lane, warp[op.source(0)][lane], taint);
  }
}

template <class T>
T least(T a, T b) {
  return std::min(a, b);
}

template <class T>
T greatest(T a, T b) {
  return std::max(a, b);
}

template <class T>
u64 absolute_difference(T a, T b, u64 c) {
  return c + static_cast<u64>(std::max(a, b)) - static_cast<u64>(std::min(a, b));
}

// dp2a has the two halves of `a`, against the bytes of `b` from `variant` on.
u64 pair_dot_product(u64 a, u64 b, u64 sum, Mode mode) {
  for (u32 i = 0; i < 2; ++i) {
    sum += extended(a >> 16 * i, 16, is_signed(mode.type)) *
           extended(b >> 8 * (mode.variant + i), 8, is_signed(mode.source_type));
  }
  return sum;
}

template <class A, class B>
[[gnu::always_inline]] inline u32 byte_dot_product(u32 a, u32 b, u32 sum) {
  const auto byte = []<class T>(T word, int i) {
    return static_cast<u32>(static_cast<T>(static_cast<u32>(word) << (24 - 8 * i)) >> 24);
  };
  const auto term = [&](int i) { return byte(static_cast<A>(a), i) * byte(static_cast<B>(b), i); };
  return sum + term(0) + term(1) + term(2) + term(3);
}

Type take_whole_type(Instruction& in) { return in.take_type({U16, U32, U64, S16, S32, S64}); }
Type take_type_or_pair(Instruction& in) { return in.take_type({U16, U32, U64, S16, S32, S64, U16x2, S16x2}); }

void emit_carrying(Instruction& in, Slots sources, Mode mode, bool reads_carry, bool writes_carry) {
  sources.push_back(reads_carry ? in.builder().carry() : in.constant(mode.variant));
  const Slot sum = in.compute(rule<add_with_carry>(), in.temporary(bits_of(mode.type)), sources, mode);
  if (writes_carry) in.compute(rule<carry_out>(), in.builder().carry(), sources, mode);
  copy_to(in, in.result(), sum);
}

void decode_sum(Instruction& in) {
  const bool subtracts = in.mnemonic().starts_with("sub");
  const bool reads_carry = in.mnemonic().ends_with('c');
  const bool writes_carry = in.take("cc");
  const Type type = take_type_or_pair(in);
  const bool saturates = type == S32 && !reads_carry && !writes_carry && in.take("sat");
  const Slots sources = in.sources_from(1, type, 2);
  if (reads_carry || writes_carry) {
    in.require(!is_pair(type));
    return emit_carrying(in, sources, {.type = type, .variant = subtracts}, reads_carry, writes_carry);
  }
  const Rule wrapping = subtracts ? rule<subtract>(Flow::Upward) : rule<add>(Flow::Upward);
  const Rule saturating = subtracts ? rule<subtract_saturating>() : rule<add_saturating>();
  compute_each(in, type, saturates ? saturating : wrapping, in.result(), sources, {});
}

Rule take_product(Instruction& in, Type type) {
  if (in.take("lo"))
    return bits_of(type) == 64 ? rule<multiply_low<u64>>(Flow::Upward) : rule<multiply_low<u32>>(Flow::Upward);
  if (in.take("hi")) return for_integer(in, type, []<class T>(T) { return rule<multiply_high<T>>(); });
  in.require(in.take("wide") && bits_of(type) < 64);
  return for_integer(in, type, []<class T>(T) { return rule<multiply_wide<T>>(Flow::Upward); });
}

void decode_product(Instruction& in) {
  const Type type = take_whole_type(in);
  const Rule product = take_product(in, type);
  const bool adds = in.mnemonic() != "mul";
  const bool writes_carry = adds && in.take("cc");
  const bool saturates = adds && type == S32 && in.take("sat");
  const Slots sources = in.sources_from(1, type, adds ? 3 : 2);
  if (in.mnemonic() != "madc" && !writes_carry && !saturates) {
    in.compute(product, in.result(), sources);
    return;
  }
  const Slots terms{in.compute(product, in.temporary(bits_of(type)), {sources[0], sources[1]}), sources[2]};
  if (!saturates) return emit_carrying(in, terms, {.type = type}, in.mnemonic() == "madc", writes_carry);
  in.compute(rule<add_saturating>(), in.result(), terms);
}

void decode_product_24(Instruction& in) {
  const Mode mode{.type = in.take_type({U32, S32}), .variant = static_cast<u8>(16 * in.require_one_of({"lo", "hi"}))};
  const bool adds = in.mnemonic() == "mad24";
  const bool saturates = adds && mode.type == S32 && mode.variant != 0 && in.take("sat");
  const Slots sources = in.sources_from(1, mode.type, adds ? 3 : 2);
  if (!saturates) {
    in.compute(rule<multiply_24>(), in.result(), sources, mode);
    return;
  }
  const Slot product = in.compute(rule<multiply_24>(), in.temporary(32), {sources[0], sources[1]}, mode);
  in.compute(rule<add_saturating>(), in.result(), {product, sources[2]});
}

void decode_division(Instruction& in) {
  const Type type = take_whole_type(in);
  const Slots sources = in.sources_from(1, type, 2);
  const bool is_quotient = in.mnemonic() == "div";
  const Rule chosen =
      for_integer(in, type, [&]<class T>(T) { return is_quotient ? rule<divide<T>>() : rule<remainder<T>>(); });
  const Slot answer = in.compute(chosen, in.temporary(bits_of(type)), sources);
  in.execute(distrust_division_by_zero, {in.result()}, {answer, sources[1]}, {.type = type});
}

void decode_extreme(Instruction& in) {
  const Type type = take_type_or_pair(in);
  const bool relu = is_signed(element_of(type)) && in.take("relu");
  const Slots sources = in.sources_from(1, type, 2);
  const auto [min, max] =
      for_integer(in, element_of(type), []<class T>(T) { return std::pair{rule<least<T>>(), rule<greatest<T>>()}; });
  compute_each(in, type, in.mnemonic() == "min" ? min : max, in.result(), sources, {});
  if (relu) compute_each(in, type, max, in.result(), {in.result(), kZero}, {});
}

void decode_difference(Instruction& in) {
  const Type type = take_whole_type(in);
  in.compute(for_integer(in, type, []<class T>(T) { return rule<absolute_difference<T>>(); }), in.result(),
             in.sources_from(1, type, in.mnemonic() == "abs" ? 1 : 3));
}

void decode_negation(Instruction& in) {
  in.compute(rule<subtract>(Flow::Upward), in.result(),
             {kZero, in.sources_from(1, in.take_type({S16, S32, S64}), 1)[0]});
}

void decode_dot_product(Instruction& in) {
  Mode mode{.type = in.take_type({U32, S32}), .source_type = in.take_type({U32, S32})};
  const bool has_four = in.mnemonic() == "dp4a";
  if (!has_four) mode.variant = 2 * in.require_one_of({"lo", "hi"});
  const auto of_bytes = [&]<class A>(A) {
    return mode.source_type == S32 ? rule<byte_dot_product<A, s32>>() : rule<byte_dot_product<A, u32>>();
  };
  const Rule chosen = !has_four ? rule<pair_dot_product>() : mode.type == S32 ? of_bytes(s32{}) : of_bytes(u32{});
  in.compute(chosen, in.result(), in.sources_from(1, U32, 3), mode);
}

constexpr Mnemonic kMnemonics[] = {
    {"add", decode_sum},      {"addc", decode_sum},         {"sub", decode_sum},
    {"subc", decode_sum},     {"mul", decode_product},      {"mad", decode_product},
    {"madc", decode_product}, {"mul24", decode_product_24}, {"mad24", decode_product_24},
    {"div", decode_division}, {"rem", decode_division},     {"min", decode_extreme},
    {"max", decode_extreme},  {"abs", decode_difference},   {"sad", decode_difference},
    {"neg", decode_negation}, {"dp4a", decode_dot_product}, {"dp2a", decode_dot_product},
};

}  // namespace integer

std::span<const Mnemonic> integer_mnemonics() { return integer::kMnemonics; }

Slot sum_of(Instruction& in, Slot a, Slot b) {
  return in.compute(rule<integer::add>(Flow::Upward), in.temporary(in.builder().width_of(a)), {a, b});
}

}  // namespace tile_verify::ptx
