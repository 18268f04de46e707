// The references are the same arithmetic in 128 bits.
#include "host.hpp"

#include <algorithm>

namespace tile_verify::ptx::snippets {
namespace {

template <class T>
Huge exact(u64 value) {
  return as<T>(value);
}

template <class T>
__uint128_t product(R r) {
  return static_cast<__uint128_t>(exact<T>(r.a)) * static_cast<__uint128_t>(exact<T>(r.b));
}

u64 saturate32(Huge value) { return std::clamp<Huge>(value, INT32_MIN, INT32_MAX); }

template <class T>
void add_for(Table& table, Type t, Type wide) {
  const std::string s = suffix(t);
  constexpr int kWidth = 8 * sizeof(T);
  table.add("add" + s, {t, t, t}, [](R r) -> u64 { return exact<T>(r.a) + exact<T>(r.b); });
  table.add("sub" + s, {t, t, t}, [](R r) -> u64 { return exact<T>(r.a) - exact<T>(r.b); });
  table.add("mul.lo" + s, {t, t, t}, [](R r) -> u64 { return product<T>(r); });
  table.add("mul.hi" + s, {t, t, t}, [](R r) -> u64 { return product<T>(r) >> kWidth; });
  table.add("mad.lo" + s, {t, t, t, t}, [](R r) -> u64 { return product<T>(r) + r.c; });
  table.add("mad.hi" + s, {t, t, t, t}, [](R r) -> u64 { return (product<T>(r) >> kWidth) + r.c; });
  if (wide != t) table.add("mul.wide" + s, {wide, t, t}, [](R r) -> u64 { return product<T>(r); });
  if (wide != t) table.add("mad.wide" + s, {wide, t, t, wide}, [](R r) -> u64 { return product<T>(r) + r.c; });
  table.add("min" + s, {t, t, t}, [](R r) { return exact<T>(r.a) < exact<T>(r.b) ? r.a : r.b; });
  table.add("max" + s, {t, t, t}, [](R r) { return exact<T>(r.a) > exact<T>(r.b) ? r.a : r.b; });
  table.add("sad" + s, {t, t, t, t},
            [](R r) -> u64 { return r.c + std::max(exact<T>(r.a) - exact<T>(r.b), exact<T>(r.b) - exact<T>(r.a)); });
  const std::string nonzero = ".reg .pred p; setp.eq" + s + " p, b, 0; @p mov" + s + " b, 1; ";
  table.add_body(nonzero + "div" + s + " d, a, b;", {t, t, t},
                 [](R r) -> u64 { return exact<T>(r.a) / (r.b != 0 ? exact<T>(r.b) : 1); });
  table.add_body(nonzero + "rem" + s + " d, a, b;", {t, t, t},
                 [](R r) -> u64 { return exact<T>(r.a) % (r.b != 0 ? exact<T>(r.b) : 1); });
  if (is_signed(t)) table.add("neg" + s, {t, t}, [](R r) -> u64 { return -exact<T>(r.a); });
  if (is_signed(t)) table.add("abs" + s, {t, t}, [](R r) -> u64 { return std::max(exact<T>(r.a), -exact<T>(r.a)); });
  table.add("setp.eq" + s, {Pred, t, t}, [](R r) -> u64 { return r.a == r.b; });
  table.add("setp.ne" + s, {Pred, t, t}, [](R r) -> u64 { return r.a != r.b; });
  table.add("setp.lt" + s, {Pred, t, t}, [](R r) -> u64 { return exact<T>(r.a) < exact<T>(r.b); });
  table.add("setp.le" + s, {Pred, t, t}, [](R r) -> u64 { return exact<T>(r.a) <= exact<T>(r.b); });
  table.add("setp.gt" + s, {Pred, t, t}, [](R r) -> u64 { return exact<T>(r.a) > exact<T>(r.b); });
  table.add("setp.ge" + s, {Pred, t, t}, [](R r) -> u64 { return exact<T>(r.a) >= exact<T>(r.b); });
  table.add("selp" + s, {t, t, t, Pred}, [](R r) { return r.c != 0 ? r.a : r.b; });
  table.add("shr" + s, {t, t, U32}, [](R r) -> u64 { return exact<T>(r.a) >> std::min<u64>(r.b, 100); });
}

template <class A, class B, int Terms, int First>
u64 dot(R r) {
  u64 sum = r.c;
  for (int i = 0; i < Terms; ++i) sum += exact<A>(r.a >> 32 / Terms * i) * exact<B>(r.b >> 8 * (First + i));
  return sum;
}

void add_carries(Table& table) {
  const std::string split = ".reg .b32 x<6>; mov.b64 {x0, x1}, a; mov.b64 {x2, x3}, b; ";
  const std::string join = " mov.b64 d, {x4, x5};";
  table.add_body(split + "add.cc.u32 x4, x0, x2; addc.u32 x5, x1, x3;" + join, {U64, U64, U64},
                 [](R r) { return r.a + r.b; });
  table.add_body(split + "sub.cc.u32 x4, x0, x2; subc.u32 x5, x1, x3;" + join, {U64, U64, U64},
                 [](R r) { return r.a - r.b; });
  table.add_body(split + "mad.lo.cc.u32 x4, x0, x1, x2; madc.hi.u32 x5, x0, x1, x3;" + join, {U64, U64, U64},
                 [](R r) { return (r.a & 0xFFFFFFFF) * (r.a >> 32) + r.b; });
  // The flag is the adder's own, as ptxas folds it.
  table.add_body("sub.cc.u32 d, a, b; addc.u32 d, 0, 0;", {U32, U32, U32}, [](R r) -> u64 { return r.a >= r.b; });
  table.add_body("add.cc.u32 d, a, b; subc.u32 d, 9, 0;", {U32, U32, U32}, [](R r) { return 8 + ((r.a + r.b) >> 32); });
  table.add_body("add.u32 d, a + 1, b + -3;", {U32, U32, U32}, [](R r) { return r.a + r.b - 2; });
  table.add_body("add.cc.u64 d, a, b; addc.cc.u64 d, c, 0; addc.u64 d, 0, 0;", {U64, U64, U64, U64},
                 [](R r) -> u64 { return (((Huge{r.a} + r.b) >> 64) + r.c) >> 64; });
}

}  // namespace

Snippets integer_snippets() {
  Table table;
  add_for<u16>(table, U16, U32);
  add_for<s16>(table, S16, S32);
  add_for<u32>(table, U32, U64);
  add_for<s32>(table, S32, S64);
  add_for<u64>(table, U64, U64);
  add_for<s64>(table, S64, S64);
  add_carries(table);
  table.add("add.sat.s32", {S32, S32, S32}, [](R r) { return saturate32(exact<s32>(r.a) + exact<s32>(r.b)); });
  table.add("sub.sat.s32", {S32, S32, S32}, [](R r) { return saturate32(exact<s32>(r.a) - exact<s32>(r.b)); });
  table.add("mad.hi.sat.s32", {S32, S32, S32, S32},
            [](R r) { return saturate32((exact<s32>(r.a) * exact<s32>(r.b) >> 32) + exact<s32>(r.c)); });
  table.add("mul24.hi.u32", {U32, U32, U32}, [](R r) { return (r.a & 0xFFFFFF) * (r.b & 0xFFFFFF) >> 16; });
  table.add("mad24.lo.s32", {S32, S32, S32, S32},
            [](R r) -> u64 { return (exact<s32>(r.a << 8) >> 8) * (exact<s32>(r.b << 8) >> 8) + r.c; });
  table.add("dp4a.s32.s32", {S32, B32, B32, S32}, dot<std::int8_t, std::int8_t, 4, 0>);
  table.add("dp4a.u32.s32", {S32, B32, B32, S32}, dot<std::uint8_t, std::int8_t, 4, 0>);
  table.add("dp2a.lo.s32.u32", {S32, B32, B32, S32}, dot<s16, std::uint8_t, 2, 0>);
  table.add("dp2a.hi.u32.s32", {S32, B32, B32, S32}, dot<u16, std::int8_t, 2, 2>);
  table.add("add.u16x2", {U16x2, U16x2, U16x2}, halves<[](R r) { return r.a + r.b; }>, 90);
  table.add("min.relu.s16x2", {S16x2, S16x2, S16x2},
            halves<[](R r) -> u64 { return std::max<s16>(0, std::min(as<s16>(r.a), as<s16>(r.b))); }>, 90);
  table.add("setp.lo.u32", {Pred, U32, U32}, [](R r) -> u64 { return r.a < r.b; });
  table.add("setp.hs.u32", {Pred, U32, U32}, [](R r) -> u64 { return r.a >= r.b; });
  table.add_body("setp.lt.and.u32 c|d, a, b, !c;", {Pred, U32, U32, Pred},
                 [](R r) -> u64 { return r.a >= r.b && r.c == 0; });
  table.add("set.gt.xor.u32.s32", {U32, S32, S32, Pred},
            [](R r) -> u64 { return (as<s32>(r.a) > as<s32>(r.b)) != (r.c != 0) ? ~u64{0} : 0; });
  table.add("set.eq.f32.u16", {F32, U16, U16}, [](R r) { return bits(r.a == r.b ? 1.0F : 0.0F); });
  table.add("slct.b16.s32", {B16, B16, B16, S32}, [](R r) { return as<s32>(r.c) >= 0 ? r.a : r.b; });
  return table.snippets;
}

}  // namespace tile_verify::ptx::snippets
