// The references follow the PTX manual's video instructions, a byte or a half at a time.
#include "host.hpp"

#include <algorithm>

namespace tile_verify::ptx::snippets {
namespace {

template <class T>
s64 part(u64 word, int index) {
  return as<T>(word >> 8 * sizeof(T) * index);
}

template <class T, auto Each>
u64 each_part(R r) {
  u64 word = 0;
  for (int i = 0; i < static_cast<int>(4 / sizeof(T)); ++i) {
    word |= bits(static_cast<T>(Each(part<T>(r.a, i), part<T>(r.b, i)))) << 8 * sizeof(T) * i;
  }
  return word;
}

}  // namespace

Snippets video_snippets() {
  using s8 = std::int8_t;
  using u8 = std::uint8_t;
  Table table;
  const std::vector three{B32, B32, B32, B32};
  table.add("vsub4.u32.u32.u32", three, each_part<u8, [](s64 a, s64 b) { return a - b; }>);
  table.add("vsub4.s32.s32.s32.sat", three,
            each_part<s8, [](s64 a, s64 b) { return std::clamp<s64>(a - b, -128, 127); }>);
  table.add("vadd2.u32.u32.u32.sat", three, each_part<u16, [](s64 a, s64 b) { return std::min<s64>(a + b, 65535); }>);
  table.add("vavrg2.s32.s32.s32", three, each_part<s16, [](s64 a, s64 b) { return (a + b) / 2 + (a + b) % 2; }>);
  table.add("vmax4.s32.s32.s32", three, each_part<s8, [](s64 a, s64 b) { return std::max(a, b); }>);
  table.add("vset4.u32.u32.ge", three, each_part<u8, [](s64 a, s64 b) { return a >= b; }>);
  table.add("vabsdiff4.u32.u32.u32.add", three, [](R r) {
    u64 sum = r.c;
    for (int i = 0; i < 4; ++i) sum += std::abs(part<u8>(r.a, i) - part<u8>(r.b, i));
    return sum;
  });
  table.add_body("vmin4.s32.s32.u32 d.b2, a.b0700, b.b0100, c;", three,
                 [](R r) { return (r.c & 0xFF00FFFF) | (std::min(part<s8>(r.b, 3), part<u8>(r.a, 1)) & 0xFF) << 16; });
  table.add_body("vadd.s32.u32.s32.sat d.h1, a.b1, b.h0, c;", three, [](R r) {
    return (r.c & 0xFFFF) | bits(std::min<s64>(part<u8>(r.a, 1) + part<s16>(r.b, 0), 32767)) << 16;
  });
  table.add_body("vshl.u32.u32.u32.wrap.add d, a.b3, b, c;", three, [](R r) { return (r.a >> 24 << r.b % 32) + r.c; });
  table.add_body("vmad.s32.s32.s32.shr7 d, -a.h0, b.b1, c;", three,
                 [](R r) { return bits((part<s32>(r.c, 0) - part<s16>(r.a, 0) * part<s8>(r.b, 1)) >> 7); });
  table.add("cvt.pack.sat.s16.s32", {B32, S32, S32}, [](R r) {
    const auto half = [](u64 value) { return bits(static_cast<s16>(std::clamp(as<s32>(value), -32768, 32767))); };
    return half(r.a) << 16 | half(r.b);
  });
  table.add("cvt.pack.sat.u4.s32.b32", three,
            [](R r) { return r.c << 8 | std::clamp(as<s32>(r.a), 0, 15) << 4 | std::clamp(as<s32>(r.b), 0, 15); });
  return table.snippets;
}

}  // namespace tile_verify::ptx::snippets
