// Arithmetic on the bytes and halves of a word. Each part is extended to 64 bits, worked on, and put back.
#include "instructions/lanewise.hpp"

#include <algorithm>

namespace tile_verify::ptx {
namespace video {

using enum Type;

struct Part {
  int position = 0;
  int bits = 32;
};

u64 part_value(u64 word, u32 position, bool is_signed, Mode mode) {
  return extended(word >> position, mode.variant, is_signed);
}

u64 with_part(u64 word, u64 value, u32 position, Mode mode) {
  const u64 mask = low_bits(mode.variant) << position;
  return (word & ~mask) | (value << position & mask);
}

s64 sum(s64 a, s64 b) { return a + b; }
s64 difference(s64 a, s64 b) { return a - b; }
s64 average(s64 a, s64 b) { return (a + b + (a + b >= 0 ? 1 : 0)) >> 1; }
s64 distance(s64 a, s64 b) { return std::abs(a - b); }
s64 least(s64 a, s64 b) { return std::min(a, b); }
s64 greatest(s64 a, s64 b) { return std::max(a, b); }
s64 within(s64 a, s64 low, s64 high) { return std::clamp(a, low, high); }

// The bits of `variant` stand for less, equal and greater.
u64 relate(s64 a, s64 b, Mode mode) { return mode.variant >> (a < b ? 0 : a == b ? 1 : 2) & 1; }

u64 shift_count(u64 count, Mode mode) { return mode.sat ? std::min<u64>(count, 32) : count % 32; }
u64 shifted_left(u64 a, u64 count, Mode mode) { return a << shift_count(count, mode); }
s64 shifted_right(s64 a, u64 count, Mode mode) { return a >> shift_count(count, mode); }

Slot extract(Instruction& in, Slot word, Part part, Type type) {
  return in.compute(rule<part_value>(Flow::Bitwise), in.temporary(64),
                    {word, in.constant(part.position), in.constant(is_signed(type) ? 1 : 0)},
                    {.variant = static_cast<u8>(part.bits)});
}

Slot merge(Instruction& in, Slot word, Slot value, Part part) {
  return in.compute(rule<with_part>(Flow::Bitwise), in.temporary(32), {word, value, in.constant(part.position)},
                    {.variant = static_cast<u8>(part.bits)});
}

Slot saturate(Instruction& in, Slot value, int bits, bool is_signed) {
  const u64 most = low_bits(is_signed ? bits - 1 : bits);
  return in.compute(rule<within>(), in.temporary(64), {value, in.constant(is_signed ? ~most : 0), in.constant(most)});
}

// The modifiers that scalar and SIMD forms share.
struct Form {
  Type result = U32;
  Type a = U32;
  Type b = U32;
  bool saturates = false;
  Rule operation;
  Mode mode;

  Slot apply(Instruction& in, Slot x, Slot y, int bits) const {
    const Slot value = in.compute(operation, in.temporary(64), {x, y}, mode);
    return saturates ? saturate(in, value, bits, is_signed(result)) : value;
  }
};

Form take_form(Instruction& in) {
  const auto is = [&](std::string_view stem) { return in.mnemonic().starts_with(stem); };
  Form form{.result = is("vset") ? U32 : in.take_type({U32, S32}),
            .a = in.take_type({U32, S32}),
            .b = in.take_type({U32, S32}),
            .saturates = !is("vset") && in.take("sat")};
  if (is("vset")) form.mode.variant = in.require_one_of({"lt", "eq", "le", "gt", "ne", "ge"}) + 1;
  if (is("vsh")) form.mode.sat = in.require_one_of({"wrap", "clamp"}) == 1;
  constexpr std::pair<std::string_view, Rule> kOperations[] = {
      {"vadd", rule<sum>(Flow::Upward)},
      {"vsub", rule<difference>(Flow::Upward)},
      {"vavrg", rule<average>()},
      {"vabsdiff", rule<distance>()},
      {"vmin", rule<least>()},
      {"vmax", rule<greatest>()},
      {"vset", rule<relate>()},
      {"vshl", rule<shifted_left>(Flow::Bitwise, kSecondSteers)},
      {"vshr", rule<shifted_right>(Flow::Bitwise, kSecondSteers)}};
  for (const auto& [stem, operation] : kOperations) {
    if (is(stem)) form.operation = operation;
  }
  return form;
}

// The parts that a selector such as ".b3120" names, from its last digit. They lie in the first `words` words.
std::vector<Part> take_parts(Instruction& in, std::size_t operand, std::string_view otherwise, int words) {
  std::string_view selector = in.take_selector(operand);
  if (selector.empty()) selector = otherwise;
  if (selector.empty()) return {Part{}};
  const int bits = selector[0] == 'b' ? 8 : 16;
  std::vector<Part> parts;
  for (std::size_t i = selector.size() - 1; i > 0; --i) parts.push_back({(selector[i] - '0') * bits, bits});
  const auto is_inside = [&](Part part) { return part.position >= 0 && part.position < 32 * words; };
  const bool has_its_letter =
      otherwise.empty() ? parts.size() == 1 && (selector[0] == 'b' || selector[0] == 'h') : selector[0] == otherwise[0];
  if (!has_its_letter || parts.empty() || !std::ranges::all_of(parts, is_inside)) in.malformed("has a wrong selector");
  return parts;
}

Slot take_scalar(Instruction& in, std::size_t operand, Type type) {
  const Part part = take_parts(in, operand, {}, 1)[0];
  return extract(in, in.source(operand, type), part, type);
}

void decode_scalar(Instruction& in) {
  const Form form = take_form(in);
  const auto second = in.take_one_of({"add", "min", "max"});
  const Part target = take_parts(in, 0, {}, 1)[0];
  in.expect_operands(second || target.bits < 32 ? 4 : 3);
  const Slot a = take_scalar(in, 1, form.a);
  Slot value = form.apply(in, a, take_scalar(in, 2, form.b), target.bits);
  if (second) {
    constexpr std::array kSecond{rule<sum>(Flow::Upward), rule<least>(), rule<greatest>()};
    value = in.compute(kSecond[*second], in.temporary(64), {value, extract(in, in.source(3, U32), {}, form.result)});
  } else if (target.bits < 32) {
    value = merge(in, in.source(3, U32), value, target);
  }
  copy_to(in, in.result(), value);
}

void decode_simd(Instruction& in) {
  const Form form = take_form(in);
  const bool accumulates = in.take("add");
  in.expect_operands(4);
  const bool has_four = in.mnemonic().ends_with('4');
  const std::vector<Part> targets = take_parts(in, 0, has_four ? "b3210" : "h10", 1);
  const std::vector<Part> a = take_parts(in, 1, has_four ? "b3210" : "h10", 2);
  const std::vector<Part> b = take_parts(in, 2, has_four ? "b7654" : "h32", 2);
  if (a.size() != (has_four ? 4U : 2U) || b.size() != a.size()) in.malformed("has a wrong selector");
  const Slot pair = joined(in, in.temporary(64), in.source(1, U32), in.source(2, U32), 32);
  Slot word = in.source(3, U32);
  for (const Part target : targets) {
    const int place = target.position / target.bits;
    const Slot x = extract(in, pair, a[place], form.a);
    const Slot value = form.apply(in, x, extract(in, pair, b[place], form.b), target.bits);
    word = accumulates ? sum_of(in, word, value) : merge(in, word, value, target);
  }
  copy_to(in, in.result(), word);
}

// `variant` is the shift, and the type that of the result.
u64 scaled_product(s64 a, s64 b, s64 c, Mode mode) {
  const __int128_t value = (__int128_t{a} * b + c) >> mode.variant;
  if (!mode.sat) return static_cast<u64>(value);
  return static_cast<u64>(is_signed(mode.type) ? std::clamp<__int128_t>(value, INT32_MIN, INT32_MAX)
                                               : std::clamp<__int128_t>(value, 0, UINT32_MAX));
}

void decode_product(Instruction& in) {
  const Form form = take_form(in);
  const bool plus_one = in.take("po");
  const auto scale = in.take_one_of({"shr7", "shr15"});
  in.expect_operands(4);
  const bool negates_product = in.take_minus(1) != in.take_minus(2);
  const bool negates_c = in.take_minus(3);
  const Type type = is_signed(form.a) || is_signed(form.b) || negates_product || negates_c ? S32 : U32;
  const auto negated = [&](Slot value) { return in.compute(rule<difference>(), in.temporary(64), {kZero, value}); };
  const Slot a = take_scalar(in, 1, form.a);
  const Slot b = take_scalar(in, 2, form.b);
  const Slot c = extract(in, in.source(3, U32), {}, type);
  const Slot addend = plus_one ? sum_of(in, c, in.constant(1)) : negates_c ? negated(c) : c;
  in.compute(rule<scaled_product>(), in.result(), {negates_product ? negated(a) : a, b, addend},
             {.type = type, .variant = static_cast<u8>(scale ? 7 + 8 * *scale : 0), .sat = form.saturates});
}

constexpr Mnemonic kMnemonics[] = {
    {"vadd", decode_scalar},  {"vsub", decode_scalar},    {"vabsdiff", decode_scalar}, {"vmin", decode_scalar},
    {"vmax", decode_scalar},  {"vset", decode_scalar},    {"vshl", decode_scalar},     {"vshr", decode_scalar},
    {"vmad", decode_product}, {"vadd2", decode_simd},     {"vsub2", decode_simd},      {"vavrg2", decode_simd},
    {"vmin2", decode_simd},   {"vabsdiff2", decode_simd}, {"vmax2", decode_simd},      {"vset2", decode_simd},
    {"vadd4", decode_simd},   {"vsub4", decode_simd},     {"vavrg4", decode_simd},     {"vabsdiff4", decode_simd},
    {"vmin4", decode_simd},   {"vmax4", decode_simd},     {"vset4", decode_simd},
};

}  // namespace video

std::span<const Mnemonic> video_mnemonics() { return video::kMnemonics; }

void decode_pack(Instruction& in) {
  const int which = in.require_one_of({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  const int bits = 2 << which / 2;
  in.require(in.take("sat") && in.take("s32") && in.take("b32") == (bits < 16));
  const Slots sources = in.sources_from(1, Type::S32, bits < 16 ? 3 : 2);
  const auto narrowed = [&](Slot value) {
    return video::saturate(in, video::extract(in, value, {}, Type::S32), bits, which % 2 == 1);
  };
  const Slot low = narrowed(sources[1]);
  const Slot both = joined(in, in.temporary(2 * bits), low, narrowed(sources[0]), bits);
  joined(in, in.result(), both, bits < 16 ? sources[2] : kZero, 2 * bits);
}

}  // namespace tile_verify::ptx
