// Logic, shifts, fields, permutations and moves.
#include "decode/addresses.hpp"
#include "instructions/lanewise.hpp"

#include <algorithm>

namespace tile_verify::ptx {
namespace bitwise {

using enum Type;

u64 same(u64 a) { return a; }
u64 both(u64 a, u64 b) { return a & b; }
u64 either(u64 a, u64 b) { return a | b; }
u64 differ(u64 a, u64 b) { return a ^ b; }
u64 field(u64 a, u64 position, u64 mask) { return a >> position & mask; }
u64 join(u64 low, u64 high, Mode mode) { return (low & low_bits(mode.variant)) | high << mode.variant; }

[[gnu::always_inline]] inline u64 truth_table(u64 a, u64 b, u64 c, Mode mode) {
  const auto row = [&](int i) { return -static_cast<u64>(mode.variant >> i & 1); };
  const auto choose = [](u64 selector, u64 set, u64 clear) { return (selector & set) | (~selector & clear); };
  return choose(a, choose(b, choose(c, row(7), row(6)), choose(c, row(5), row(4))),
                choose(b, choose(c, row(3), row(2)), choose(c, row(1), row(0))));
}

u64 shift_left(u64 a, u64 count) { return a << count % 64 & -static_cast<u64>((count & 0xFFFFFFC0) == 0); }

template <class T>
T shift_right(T a, u32 count) {
  if constexpr (std::is_signed_v<T>) return static_cast<T>(a >> std::min(count, kBits<T> - 1));
  return static_cast<T>(a >> count % kBits<T> & -static_cast<std::common_type_t<T, u32>>(count < kBits<T>));
}

template <bool Left>
u32 funnel_shift(u32 low, u32 high, u32 count, Mode mode) {
  const u64 pair = u64{high} << 32 | low;
  count = mode.sat ? std::min(count, 32U) : count % 32;
  return static_cast<u32>(Left ? pair << count >> 32 : pair >> count);
}

// Only the 32-bit forms cut a position and a length to 8 bits.
template <class T>
using FieldCount = std::conditional_t<sizeof(T) == 8, u32, u8>;

template <class T>
[[gnu::always_inline]] inline u64 extract(T a, FieldCount<T> position, FieldCount<T> length) {
  if (length == 0) return 0;
  return extended(static_cast<u64>(shift_right(a, position)), std::min<u32>(length, 64), std::is_signed_v<T>);
}

template <class T>
u64 insert(u64 inserted, u64 into, u64 position_and_length) {
  const auto position = static_cast<FieldCount<T>>(position_and_length);
  const u64 mask = shift_left(low_bits(static_cast<FieldCount<T>>(position_and_length >> 32)), position);
  return (into & ~mask) | (shift_left(inserted, position) & mask);
}

u32 nth_set_bit(u32 mask, u32 base, s32 offset) {
  s64 left = std::max<s64>(std::abs(s64{offset}), 1);
  for (u32 position = base; position < 32; position += offset > 0 ? 1 : -1) {
    if ((mask >> position & 1) != 0 && --left == 0) return position;
    if (offset == 0) break;
  }
  return ~u32{0};
}

u32 mask_of(u32 position, u32 length, Mode mode) {
  if (!mode.sat) return static_cast<u32>(low_bits(length % 32) << position % 32);
  return static_cast<u32>(shift_left(low_bits(length), position));
}

u64 extend_low_bits(u32 a, u32 count, Mode mode) {
  count = mode.sat ? std::min(count, 32U) : count % 32;
  return count == 0 ? 0 : extended(a, count, is_signed(mode.type));
}

[[gnu::always_inline]] inline u32 permute(u32 a, u32 b, u32 selectors) {
  const auto chosen = [&](int i) {
    const u32 selector = selectors >> 4 * i;
    const u32 byte = (a ^ ((a ^ b) & -(selector >> 2 & 1))) >> 8 * (selector & 3) & 0xFF;
    const u32 sign = -(byte >> 7) & 0xFF;
    return (byte ^ ((byte ^ sign) & -(selector >> 3 & 1))) << 8 * i;
  };
  return chosen(0) | chosen(1) | chosen(2) | chosen(3);
}

// The selectors that the modes f4e, b4e, rc8, ecl, ecr and rc16 stand for.
u32 selectors_of_mode(u32 choice, Mode mode) {
  static constexpr u16 kSelectors[6][4] = {{0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
                                           {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
                                           {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  return kSelectors[mode.variant][choice % 4];
}

// These take the type's width in `variant`.
u32 population(u64 a, Mode mode) { return std::popcount(a & low_bits(mode.variant)); }
u32 leading_zeros(u64 a, Mode mode) { return std::countl_zero(a & low_bits(mode.variant)) - (64 - mode.variant); }
bool is_zero(u64 a, Mode mode) { return (a & low_bits(mode.variant)) == 0; }

u64 reversed(u64 a, Mode mode) {
  a = __builtin_bswap64(a);
  a = (a & 0x0F0F0F0F0F0F0F0F) << 4 | (a >> 4 & 0x0F0F0F0F0F0F0F0F);
  a = (a & 0x3333333333333333) << 2 | (a >> 2 & 0x3333333333333333);
  a = (a & 0x5555555555555555) << 1 | (a >> 1 & 0x5555555555555555);
  return a >> (64 - mode.variant);
}

template <bool AsShift>
u32 highest_significant_bit(u64 a, Mode mode) {
  if (is_signed(mode.type) && (a >> (mode.variant - 1) & 1) != 0) a = ~a;
  if (is_zero(a, mode)) return ~u32{0};
  return AsShift ? leading_zeros(a, mode) : mode.variant - 1 - leading_zeros(a, mode);
}

u64 displaced(u64 address, u64 by) { return address + by; }
bool lies_in(u64 address, Mode mode) {
  const bool elsewhere = std::ranges::any_of(std::array{StateSpace::Shared, StateSpace::Local, StateSpace::Const},
                                             [&](StateSpace space) { return in_window(address, space); });
  return mode.space == StateSpace::Global ? !elsewhere : in_window(address, mode.space);
}

constexpr std::array kLogic{rule<both>(Flow::Bitwise), rule<either>(Flow::Bitwise), rule<differ>(Flow::Bitwise)};

void decode_logic(Instruction& in) {
  const Type type = in.take_type({Pred, B16, B32, B64});
  if (in.mnemonic() == "not") {
    in.compute(kLogic[2], in.result(), {in.sources_from(1, type, 1)[0], in.constant(low_bits(bits_of(type)))});
  } else {
    in.compute(kLogic[in.mnemonic() == "and"  ? 0
                      : in.mnemonic() == "or" ? 1
                                              : 2],
               in.result(), in.sources_from(1, type, 2));
  }
}

void decode_truth_table(Instruction& in) {
  in.take_type({B32});
  const std::optional<Rule> logic = take_logic(in);
  in.expect_operands(logic ? 6 : 5);
  const Slot bits = in.compute(rule<truth_table, true>(Flow::Bitwise), in.result(),
                               {in.source(1, B32), in.source(2, B32), in.source(3, B32)},
                               {.variant = static_cast<u8>(in.literal(4))});
  if (!logic) return;
  const std::optional<Slot> predicate = in.second_result();
  if (!predicate) in.malformed("needs a predicate as its second result");
  in.compute(*logic, *predicate, {logical_not(in, equals(in, bits, 0, U32)), in.source(5, Pred)});
}

void decode_shift(Instruction& in) {
  const Type type = in.take_type();
  const Rule right =
      for_integer(in, type, []<class T>(T) { return rule<shift_right<T>>(Flow::Bitwise, kSecondSteers); });
  in.compute(in.mnemonic() == "shr" ? right : rule<shift_left>(Flow::Bitwise, kSecondSteers), in.result(),
             in.sources_from(1, type, 2));
}

Mode take_clamping(Instruction& in, Type type) {
  return {.type = type, .sat = in.require_one_of({"wrap", "clamp"}) == 1};
}

void decode_funnel_shift(Instruction& in) {
  const Mode mode = take_clamping(in, in.take_type({B32}));
  const bool left = in.require_one_of({"r", "l"}) == 1;
  in.compute(left ? rule<funnel_shift<true>>(Flow::Bitwise, kThirdSteers)
                  : rule<funnel_shift<false>>(Flow::Bitwise, kThirdSteers),
             in.result(), in.sources_from(1, B32, 3), mode);
}

void decode_extract(Instruction& in) {
  const Type type = in.take_type({U32, U64, S32, S64});
  in.compute(
      for_integer(in, type, []<class T>(T) { return rule<extract<T>>(Flow::Bitwise, kSecondSteers | kThirdSteers); }),
      in.result(), in.sources_from(1, type, 3));
}

void decode_insert(Instruction& in) {
  const Type type = in.take_type({B32, B64});
  const Slots sources = in.sources_from(1, type, 4);
  const Slot place = joined(in, in.temporary(64), sources[2], sources[3], 32);
  in.compute(
      type == B32 ? rule<insert<u32>>(Flow::Bitwise, kThirdSteers) : rule<insert<u64>>(Flow::Bitwise, kThirdSteers),
      in.result(), {sources[0], sources[1], place});
}

void decode_nth_set_bit(Instruction& in) {
  in.compute(rule<nth_set_bit>(), in.result(), in.sources_from(1, in.take_type({B32}), 3));
}

void decode_mask(Instruction& in) {
  const Mode mode = take_clamping(in, in.take_type({B32, U32, S32}));
  in.compute(in.mnemonic() == "bmsk" ? rule<mask_of>() : rule<extend_low_bits>(Flow::Bitwise, kSecondSteers),
             in.result(), in.sources_from(1, mode.type, 2), mode);
}

void decode_permute(Instruction& in) {
  const auto mode = in.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  Slots sources = in.sources_from(1, in.take_type({B32}), 3);
  if (mode) sources[2] = in.compute(rule<selectors_of_mode>(), in.temporary(32), {sources[2]}, {.variant = *mode});
  in.compute(rule<permute>(Flow::Bitwise, kThirdSteers), in.result(), sources);
}

void emit_unary(Instruction& in, Rule unary, Type type) {
  in.compute(unary, in.result(), in.sources_from(1, type, 1),
             {.type = type, .variant = static_cast<u8>(bits_of(type))});
}

void decode_find(Instruction& in) {
  const Rule find =
      in.take("shiftamt") ? rule<highest_significant_bit<true>>() : rule<highest_significant_bit<false>>();
  emit_unary(in, find, in.take_type({U32, U64, S32, S64}));
}

void move_vector(Instruction& in, Type type, std::size_t count) {
  Slots values;
  if (type == B64 && count == 2 && in.terms_in(1) == 4) {  // The quarters of a 128-bit register.
    const Slots parts = in.sources(1, B32, 4);
    values = {joined(in, in.temporary(64), parts[0], parts[1], 32),
              joined(in, in.temporary(64), parts[2], parts[3], 32)};
  } else {
    // Through copies, since the results may be the sources in another order.
    for (const Slot value : in.sources(1, type, count))
      values.push_back(copy_to(in, in.temporary(bits_of(type)), value));
  }
  const bool splits = type == B64 && count == 2 && in.terms_in(0) == 4;
  const Slots results = in.results(0, splits ? 4 : count);
  for (int i = 0; i < std::ssize(results); ++i) {
    splits ? field_of(in, results[i], values[i / 2], i % 2 * 32, 32) : copy_to(in, results[i], values[i]);
  }
}

void decode_move(Instruction& in) {
  const Type type = in.take_type();
  const int count = in.take_vector();
  in.expect_operands(2);
  if (count > 1) return move_vector(in, type, count);
  const std::size_t parts = std::max(in.terms_in(0), in.terms_in(1));
  in.require(parts == 1 || (is_untyped(type) && (parts == 2 || parts == 4)));
  const int bits = bits_of(type) / static_cast<int>(parts);
  if (in.terms_in(0) > 1) {
    const Slot whole = in.source(1, type);
    int position = -bits;
    for (const Slot part : in.results(0, parts)) field_of(in, part, whole, position += bits, bits);
    return;
  }
  Slots values = in.sources(1, parts == 2 && type == B64 ? B32 : type, parts);
  if (parts == 1) {
    const auto product = in.builder().fusable_site(values[0]);
    copy_to(in, in.result(), values[0]);
    if (product) in.builder().mark_fusable(in.result(), *product);
    return;
  }
  if (parts == 4) {
    values = {joined(in, in.temporary(2 * bits), values[0], values[1], bits),
              joined(in, in.temporary(2 * bits), values[2], values[3], bits)};
  }
  joined(in, in.result(), values[0], values[1], bits_of(type) / 2);
}

void decode_address_conversion(Instruction& in) {
  const bool to_space = in.take("to");
  const u64 window = window_of(in.take_space());
  const Type type = in.take_type({U64});
  in.compute(rule<displaced>(Flow::Upward), in.result(),
             {in.sources_from(1, type, 1)[0], in.constant(to_space ? -window : window)});
}

void decode_space_test(Instruction& in) {
  const Mode mode{.space = in.take_space()};
  in.compute(rule<lies_in>(), in.result(), in.sources_from(1, U64, 1), mode);
}

constexpr Mnemonic kMnemonics[] = {
    {"and", decode_logic},
    {"or", decode_logic},
    {"xor", decode_logic},
    {"not", decode_logic},
    {"lop3", decode_truth_table},
    {"shl", decode_shift},
    {"shr", decode_shift},
    {"shf", decode_funnel_shift},
    {"bfe", decode_extract},
    {"bfi", decode_insert},
    {"bmsk", decode_mask},
    {"szext", decode_mask},
    {"prmt", decode_permute},
    {"bfind", decode_find},
    {"fns", decode_nth_set_bit},
    {"mov", decode_move},
    {"cvta", decode_address_conversion},
    {"isspacep", decode_space_test},
    {"cnot", [](Instruction& in) { emit_unary(in, rule<is_zero>(), in.take_type({B16, B32, B64})); }},
    {"popc", [](Instruction& in) { emit_unary(in, rule<population>(), in.take_type({B32, B64})); }},
    {"clz", [](Instruction& in) { emit_unary(in, rule<leading_zeros>(), in.take_type({B32, B64})); }},
    {"brev", [](Instruction& in) { emit_unary(in, rule<reversed>(Flow::Bitwise), in.take_type({B32, B64})); }},
};

}  // namespace bitwise

std::span<const Mnemonic> bit_mnemonics() { return bitwise::kMnemonics; }

Slot copy_to(Instruction& in, Slot result, Slot value) {
  return in.compute(rule<bitwise::same>(Flow::Bitwise), result, {value});
}

Slot logical_not(Instruction& in, Slot predicate) {
  return in.compute(bitwise::kLogic[2], in.temporary(1), {predicate, in.constant(1)});
}

Slot field_of(Instruction& in, Slot result, Slot value, int position, int bits) {
  return in.compute(rule<bitwise::field>(Flow::Bitwise), result,
                    {value, in.constant(position), in.constant(low_bits(bits))});
}

Slot joined(Instruction& in, Slot result, Slot low, Slot high, int bits_of_each) {
  return in.compute(rule<bitwise::join>(Flow::Bitwise), result, {low, high},
                    {.variant = static_cast<u8>(bits_of_each)});
}

std::optional<Rule> take_logic(Instruction& in) {
  const auto which = in.take_one_of({"and", "or", "xor"});
  return which ? std::optional(bitwise::kLogic[*which]) : std::nullopt;
}

}  // namespace tile_verify::ptx
