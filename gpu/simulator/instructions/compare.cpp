// Comparison and selection.
#include "instructions/usual_floats.hpp"

namespace tile_verify::ptx {
namespace comparison {

using enum Type;

// A comparison is the set of relations for which it holds.
enum Relation : u8 { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

// As wide as what is compared, which vectorizes where a bool does not.
template <class T>
using Truth = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <class T>
Truth<T> is_equal(T a, T b, Truth<T> negated) {
  return (a == b ? 1 : 0) ^ negated;
}

template <class T>
Truth<T> is_less(T a, T b, Truth<T> negated) {
  return (a < b ? 1 : 0) ^ negated;
}

template <bool Flushes>
[[gnu::always_inline]] inline u32 f32_relate(u32 x, u32 y, u32 relations) {
  using usual::all_if;
  const float a = usual::number(Flushes ? usual::flush(x) : x);
  const float b = usual::number(Flushes ? usual::flush(y) : y);
  const u32 relation = (all_if(a < b) & kLess) | (all_if(a == b) & kEqual) | (all_if(a > b) & kGreater);
  return (relations & (relation | (all_if(relation == 0) & kUnordered))) != 0 ? 1 : 0;
}

template <Type T>
bool floats_relate(u64 x, u64 y, Mode mode) {
  const double a = widened(format_of(T), x, mode.ftz);
  const double b = widened(format_of(T), y, mode.ftz);
  return (mode.variant & (a < b ? kLess : a == b ? kEqual : a > b ? kGreater : kUnordered)) != 0;
}

u64 select(u64 a, u64 b, u64 predicate) { return b ^ ((a ^ b) & -(predicate & 1)); }

constexpr Rule kSelect = rule<select>(Flow::Bitwise, kThirdSteers);

u8 take_relations(Instruction& in, Type type) {
  // Each list is in the order of its sets, from 1.
  if (const auto plain = in.take_one_of({"lt", "eq", "le", "gt", "ne", "ge"})) return *plain + 1;
  if (is_float(type)) return in.require_one_of({"num", "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"}) + 7;
  in.require(!is_signed(type));
  return std::array<u8, 4>{kLess, kLess | kEqual, kGreater,
                           kGreater | kEqual}[in.require_one_of({"lo", "ls", "hi", "hs"})];
}

Slot compare(Instruction& in, Slot result, Slot a, Slot b, Mode mode) {
  if (mode.type == F32) {
    return in.compute(mode.ftz ? rule<f32_relate<true>>() : rule<f32_relate<false>>(), result,
                      {a, b, in.constant(mode.variant)});
  }
  if (is_float(mode.type)) {
    return in.compute(for_float(in, mode.type, [](auto type) { return rule<floats_relate<type()>>(); }), result, {a, b},
                      mode);
  }
  const bool negated = !std::has_single_bit(mode.variant);
  const int relation = negated ? ~mode.variant & 7 : mode.variant;
  if (relation == kGreater) std::swap(a, b);
  const Rule chosen = for_integer(in, mode.type, [&]<class T>(T) {
    return relation == kEqual ? rule<is_equal<std::make_unsigned_t<T>>>() : rule<is_less<T>>();
  });
  return in.compute(chosen, result, {a, b, in.constant(negated ? 1 : 0)});
}

// What setp and set have in common.
class Test {
 public:
  Test(Instruction& in, Type type)
      : in_(in),
        type_(type),
        mode_{.type = element_of(type), .variant = take_relations(in, element_of(type)), .ftz = in.take("ftz")},
        logic_(take_logic(in)) {
    in.expect_operands(logic_ ? 4 : 3);
    // Copied, since a result may overwrite it while it is still needed.
    if (logic_) other_ = copy_to(in, in.temporary(1), in.source(3, Pred));
  }

  bool is_plain() const { return !logic_; }

  Slot compared(Slot result, int half = 0) {
    std::array sides{in_.source(1, type_), in_.source(2, type_)};
    for (Slot& side : sides) {
      if (is_pair(type_)) side = field_of(in_, in_.temporary(16), side, 16 * half, 16);
    }
    return compare(in_, result, sides[0], sides[1], mode_);
  }

  Slot combined(Slot result, Slot outcome) {
    return logic_ ? in_.compute(*logic_, result, {outcome, other_}) : copy_to(in_, result, outcome);
  }

 private:
  Instruction& in_;
  Type type_;
  Mode mode_;
  std::optional<Rule> logic_;
  Slot other_{};
};

void decode_setp(Instruction& in) {
  const Type type = in.take_type();
  in.require(type != F32x2);
  Test test(in, type);
  const std::optional<Slot> second = in.second_result();
  if (test.is_plain() && !second) {
    test.compared(in.result());
    return;
  }
  const Slot outcome = test.compared(in.temporary(1));
  test.combined(in.result(), outcome);
  if (second) test.combined(*second, is_pair(type) ? test.compared(in.temporary(1), 1) : logical_not(in, outcome));
}

void decode_set(Instruction& in) {
  const Type result_type = in.take_type({U16, S16, U32, S32, F16, BF16, F32, F16x2, BF16x2});
  const Type type = in.take_type();
  in.require(type != F32x2);
  Test test(in, type);
  const Type element = element_of(result_type);
  const Slot truth = in.constant(is_float(element) ? narrowed(format_of(element), 1, Rounding::NearestEven) : ~u64{0});
  const auto answer = [&](Slot result, int half) {
    return in.compute(kSelect, result,
                      {truth, kZero, test.combined(in.temporary(1), test.compared(in.temporary(1), half))});
  };
  if (!is_pair(type)) {
    answer(in.result(), 0);
    return;
  }
  const Slot low = answer(in.temporary(16), 0);
  joined(in, in.result(), low, answer(in.temporary(16), 1), 16);
}

void decode_selp(Instruction& in) {
  const Type type = in.take_type();
  in.expect_operands(4);
  in.compute(kSelect, in.result(), {in.source(1, type), in.source(2, type), in.source(3, Pred)});
}

void decode_slct(Instruction& in) {
  const Type type = in.take_type();
  const Mode mode{.type = in.take_type({S32, F32}), .variant = kGreater | kEqual, .ftz = in.take("ftz")};
  in.expect_operands(4);
  const Slot first = compare(in, in.temporary(1), in.source(3, mode.type), kZero, mode);
  in.compute(kSelect, in.result(), {in.source(1, type), in.source(2, type), first});
}

constexpr Mnemonic kMnemonics[] = {
    {"setp", decode_setp}, {"set", decode_set}, {"selp", decode_selp}, {"slct", decode_slct}};

}  // namespace comparison

std::span<const Mnemonic> comparison_mnemonics() { return comparison::kMnemonics; }

Slot equals(Instruction& in, Slot value, std::uint64_t constant, Type type) {
  return comparison::compare(in, in.temporary(1), value, in.constant(constant),
                             {.type = type, .variant = comparison::kEqual});
}

}  // namespace tile_verify::ptx
