// The references work a bit at a time, as the PTX manual defines these instructions.
#include "host.hpp"

#include <algorithm>
#include <bit>

namespace tile_verify::ptx::snippets {
namespace {

u64 bit(u64 value, u64 index) { return index < 64 ? value >> index & 1 : 0; }

template <class Each>
u64 bit_by_bit(u64 width, const Each& each) {
  u64 value = 0;
  for (u64 i = 0; i < width; ++i) value |= static_cast<u64>(each(i)) << i;
  return value;
}

template <u64 Width, bool Signed>
u64 extracted(R r) {
  const u64 position = r.b & 0xFF;
  const u64 length = r.c & 0xFF;
  const u64 sign = Signed && length != 0 ? bit(r.a, std::min(position + length - 1, Width - 1)) : 0;
  return bit_by_bit(Width, [&](u64 i) { return i < length && position + i < Width ? bit(r.a, position + i) : sign; });
}

template <u64 Width, bool Signed>
u64 highest(R r) {
  for (u64 i = Width; i-- > 0;) {
    if (bit(r.a, i) != (Signed ? bit(r.a, Width - 1) : 0)) return i;
  }
  return 0xFFFFFFFF;
}

template <u64 Width>
void add_for_width(Table& table, Type t, Type unsigned_type, Type signed_type) {
  const std::string s = suffix(t);
  table.add("and" + s, {t, t, t}, [](R r) { return r.a & r.b; });
  table.add("or" + s, {t, t, t}, [](R r) { return r.a | r.b; });
  table.add("xor" + s, {t, t, t}, [](R r) { return r.a ^ r.b; });
  table.add("not" + s, {t, t}, [](R r) { return ~r.a; });
  if (Width == 1) return;
  table.add("cnot" + s, {t, t}, [](R r) -> u64 { return r.a == 0; });
  table.add("shl" + s, {t, t, U32}, [](R r) { return bit_by_bit(Width, [&](u64 i) { return bit(r.a, i - r.b); }); });
  if (Width == 16) return;
  table.add("popc" + s, {U32, t}, [](R r) -> u64 { return __builtin_popcountll(r.a); });
  table.add("clz" + s, {U32, t}, [](R r) { return Width - 1 - highest<Width, false>(r); });
  table.add("brev" + s, {t, t}, [](R r) { return bit_by_bit(Width, [&](u64 i) { return bit(r.a, Width - 1 - i); }); });
  table.add("bfind" + suffix(unsigned_type), {U32, t}, highest<Width, false>);
  table.add("bfind" + suffix(signed_type), {U32, t}, highest<Width, true>);
  table.add("bfind.shiftamt" + suffix(unsigned_type), {U32, t},
            [](R r) { return r.a == 0 ? ~u64{0} : Width - 1 - highest<Width, false>(r); });
  // The manual restricts a position and a length to 0..255.
  const std::string restricted = "and.b32 b, b, 255; and.b32 c, c, 255; ";
  table.add_body(restricted + "bfe" + suffix(unsigned_type) + " d, a, b, c;", {t, t, U32, U32},
                 extracted<Width, false>);
  table.add_body(restricted + "bfe" + suffix(signed_type) + " d, a, b, c;", {t, t, U32, U32}, extracted<Width, true>);
  table.add_body(restricted + "bfi" + s + " d, a, 0x5555AAAA, b, c;", {t, t, U32, U32}, [](R r) {
    return bit_by_bit(
        Width, [&](u64 i) { return i - (r.b & 255) < (r.c & 255) ? bit(r.a, i - (r.b & 255)) : bit(0x5555AAAA, i); });
  });
}

u64 byte_of(R r, u64 index) { return (r.b << 32 | r.a) >> 8 * (index % 8) & 0xFF; }

template <auto Source>
u64 permuted(R r) {
  return bit_by_bit(32, [&](u64 i) { return bit(byte_of(r, Source(i / 8, r.c % 4)), i % 8); });
}

void add_permutations(Table& table) {
  const std::vector types{B32, B32, B32, B32};
  table.add("prmt.b32", types, [](R r) {
    return bit_by_bit(
        32, [&](u64 i) { return bit(byte_of(r, r.c >> i / 8 * 4), bit(r.c, i / 8 * 4 + 3) != 0 ? 7 : i % 8); });
  });
  table.add("prmt.b32.f4e", types, permuted<[](u64 place, u64 choice) { return choice + place; }>);
  table.add("prmt.b32.b4e", types, permuted<[](u64 place, u64 choice) { return choice - place; }>);
  table.add("prmt.b32.rc8", types, permuted<[](u64 /*place*/, u64 choice) { return choice; }>);
  table.add("prmt.b32.ecl", types, permuted<[](u64 place, u64 choice) { return std::max(place, choice); }>);
  table.add("prmt.b32.ecr", types, permuted<[](u64 place, u64 choice) { return std::min(place, choice); }>);
  table.add("prmt.b32.rc16", types, permuted<[](u64 place, u64 choice) { return choice % 2 * 2 + place % 2; }>);
}

// Each lane updates a word of its own. The result is the new value, if the atomic returned the old one.
void add_atomic(Table& table, const std::string& operation, Type type, Reference updated) {
  table
      .add_body(
          ".shared .align 4 .b8 cells[128]; .reg .b32 at, x, y; mov.u32 at, cells; mad.lo.u32 at, lane, 4, at; "
          "st.shared.b32 [at], a; "
          "atom.shared." +
              operation + suffix(type) + (operation == "cas" ? " x, [at], b, c;" : " x, [at], b;") +
              " ld.shared.b32 y, [at]; xor.b32 x, x, a; xor.b32 d, x, y;",
          {B32, B32, B32, B32}, updated)
      .needs_whole_warps = true;
}

}  // namespace

Snippets bit_snippets() {
  Table table;
  add_for_width<1>(table, Pred, Pred, Pred);
  add_for_width<16>(table, B16, U16, S16);
  add_for_width<32>(table, B32, U32, S32);
  add_for_width<64>(table, B64, U64, S64);
  add_permutations(table);
  const std::vector three{B32, B32, B32, B32};
  table.add_body("lop3.b32 d, a, b, c, 0xEA;", three, [](R r) { return (r.a & r.b) | r.c; });
  table.add_body("lop3.b32 d, a, b, c, 0x1D;", three, [](R r) { return ~((r.a & r.b) | (r.c & ~r.b)); });
  table.add("shf.l.wrap.b32", three, [](R r) { return r.b << r.c % 32 | r.a >> (32 - r.c % 32); });
  table.add("shf.r.wrap.b32", three, [](R r) { return r.b << (32 - r.c % 32) | r.a >> r.c % 32; });
  table.add("shf.l.clamp.b32", three, [](R r) { return r.c >= 32 ? r.a : r.b << r.c | r.a >> (32 - r.c); });
  table.add("shf.r.clamp.b32", three, [](R r) { return r.c >= 32 ? r.b : r.b << (32 - r.c) | r.a >> r.c; });
  table.add("bmsk.clamp.b32", {B32, U32, U32},
            [](R r) { return bit_by_bit(32, [&](u64 i) { return i >= r.a && i < r.a + r.b; }); });
  table.add("bmsk.wrap.b32", {B32, U32, U32},
            [](R r) { return bit_by_bit(32, [&](u64 i) { return i - r.a % 32 < r.b % 32; }); });
  table.add("szext.clamp.s32", {S32, S32, U32},
            [](R r) { return extracted<32, true>({r.a, 0, std::min<u64>(r.b, 32)}); });
  table.add("szext.wrap.u32", {U32, U32, U32}, [](R r) { return extracted<32, false>({r.a, 0, r.b % 32}); });
  table.add_body("lop3.and.b32 _|d, a, b, a, 0xC0, c;", {Pred, B32, B32, Pred},
                 [](R r) -> u64 { return (r.a & r.b) != 0 && r.c != 0; });
  table.add_body("and.b32 b, b, 31; fns.b32 d, a, b, c;", three, [](R r) -> u64 {
    const s64 offset = as<s32>(r.c);
    const u64 base = r.b % 32;
    for (u64 i = 0; i < 32; ++i) {
      const u64 passed = r.a & low_bits(std::max(i, base) + 1) & ~low_bits(std::min(i, base));
      const bool is_on_its_side = offset == 0 ? i == base : offset > 0 ? i >= base : i <= base;
      if (bit(r.a, i) != 0 && is_on_its_side && std::popcount(passed) == std::max<s64>(std::abs(offset), 1)) return i;
    }
    return ~u64{0};
  });
  table.add_body(".reg .v2 .b32 v; mov.v2.b32 v, {a, b}; mov.v2.b32 v, {v.g, v.x}; mov.b64 d, v;", {B64, B32, B32},
                 [](R r) { return r.b | r.a << 32; });
  table.add_body(".reg .b128 v; mov.b128 v, {a, b}; mov.b128 {_, d}, v;", {B64, B64, B64}, [](R r) { return r.b; }, 90);
  table.add_body(".reg .v4 .b32 v<2>; ld.v4.b32 v1, [%rd0]; sub.u32 d, v1.x, v1.z;", {B32, B32, B32},
                 [](R r) { return r.a - r.b; });
  table.add_body("mov.b32 d, {0, a};", {B32, B16}, [](R r) { return r.a << 16; });
  table.add_body("mov.b64 d, {a, b, c, a};", {B64, B16, B16, B16},
                 [](R r) { return r.a | r.b << 16 | r.c << 32 | r.a << 48; });
  table.add_body("mov.b64 {_, d}, a;", {B32, B64}, [](R r) { return r.a >> 32; });
  table.add_body(".local .align 4 .b8 x[4]; st.local.b32 [x], a; ld.local.s8 d, [x+1];", {B32, B32},
                 [](R r) -> u64 { return as<s16>(r.a) >> 8; });
  add_atomic(table, "add", U32, [](R r) { return r.a + r.b; });
  add_atomic(table, "min", S32, [](R r) -> u64 { return std::min(as<s32>(r.a), as<s32>(r.b)); });
  add_atomic(table, "max", U32, [](R r) { return std::max(r.a, r.b); });
  add_atomic(table, "and", B32, [](R r) { return r.a & r.b; });
  add_atomic(table, "or", B32, [](R r) { return r.a | r.b; });
  add_atomic(table, "xor", B32, [](R r) { return r.a ^ r.b; });
  add_atomic(table, "inc", U32, [](R r) { return r.a >= r.b ? 0 : r.a + 1; });
  add_atomic(table, "dec", U32, [](R r) { return r.a == 0 || r.a > r.b ? r.b : r.a - 1; });
  add_atomic(table, "exch", B32, [](R r) { return r.b; });
  add_atomic(table, "cas", B32, [](R r) { return r.a == r.b ? r.c : r.a; });
  return table.snippets;
}

}  // namespace tile_verify::ptx::snippets
