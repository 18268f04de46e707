// Forms of instructions for ptxas to fold. "[a,b]" stands for each of its choices.
#pragma once

#include <string_view>

namespace tile_verify::ptx::snippets {

struct FormPattern {
  std::string_view text;  // Without operands, they are d, a, b and c.
  // A letter for d and for each source: the opcode's first or second type (0, 1), u32 (w) or a predicate (p).
  std::string_view operands;
};

inline constexpr FormPattern kFormPatterns[] = {
    {"[add,sub,mul].rn[,.ftz].f32", "000"},
    {"[min,max][,.ftz][,.NaN].f32", "000"},
    {"[abs,neg][,.ftz].f32", "00"},
    {"setp.[eq,ne,lt,le,gt,ge,equ,ltu,num,nan].ftz.f32", "p00"},
    {"set.[lt,geu][,.ftz].[u32,f32].f32", "011"},
    {"cvt.rn[,.ftz][,.sat].f32.f64", "01"},
    {"cvt.rn[,.ftz][,.sat].f16.f32", "01"},
    {"cvt[,.ftz][,.sat].[f32,f64].f32", "01"},
    {"cvt[,.ftz][,.sat].f32.f16", "01"},
    {"cvt.[rni,rzi,rmi,rpi][,.ftz][,.sat].f32.f32", "01"},
    {"cvt.[rni,rzi,rmi,rpi][,.ftz].[u32,s32,u64,s64].f32", "01"},
    {"cvt.[rni,rzi].[u16,u32,s32,u64,s64].[f16,f64]", "01"},
    {"cvt.rn[,.sat].f32.[s16,u32,s32]", "01"},
    {"cvt.rna[,.satfinite].tf32.f32", "w1"},
    {"bfe.[u32,s32,u64,s64]", "00ww"},
    {"bfi.[b32,b64] d, a, 0x1234ABCD, b, c;", "00ww"},
    {"[shl.b,shr.u,shr.s][16,32,64]", "00w"},
    {"szext.[clamp,wrap].[u32,s32]", "00w"},
    {"bfind[,.shiftamt].[u32,s32,u64,s64]", "w0"},
    {"mad24.[lo,hi].[u32,s32]", "0000"},
    {"mad24.hi.sat.s32", "0000"},
    {"[add,sub].cc.u32 d, a, b; [addc,subc].cc.u32 d, d, c; [addc,subc].u32 d, d, 0;", "0000"},
    {"[vadd2,vsub2,vavrg2,vmin2,vmax2,vadd4,vsub4].u32.u32.u32", "wwww"},
    {"[vmin2,vmax2].s32.s32.s32", "wwww"},
};

}  // namespace tile_verify::ptx::snippets
