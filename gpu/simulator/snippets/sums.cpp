// Products on tensor cores. Their operands are the registers x0 to x23, and their results y0 to y3.
#include "snippets/snippet.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace tile_verify::ptx::snippets {
namespace {

constexpr int kOperandRegisters = 24;

// Each byte could be the top of a float of any type here. The rows are of three kinds in turn.
std::uint64_t float_bytes(std::uint64_t row, std::uint64_t operand) {
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  const std::uint64_t bits = scrambled(3 * row + operand);
  const std::uint64_t is_large = (bits >> 6 & kEachByte) * 0xFF;
  switch (row / 1024) {
    // Near 1, so that terms overlap.
    case 0: return (bits & 0x87 * kEachByte) | (is_large & 0x40 * kEachByte) | (~is_large & 0x38 * kEachByte);
    // Subnormals and zeros, and factors that keep their products in range.
    case 1: return (bits & (row / 512 % 2 == 0 ? 0x87 : 0x81) * kEachByte) | (operand == 2 ? 0x38 * kEachByte : 0);
    // Anything, so infinities and NaN too.
    default: return bits;
  }
}

std::vector<Row> factor_rows() {
  return numbered_rows(3072,
                       [](std::uint64_t i) { return Row{float_bytes(i, 0), float_bytes(i, 1), float_bytes(i, 2)}; });
}

// Such as "{x4, x5}".
std::string registers(char name, int first, int count) {
  std::vector<std::string> names(count);
  for (int i = 0; i < count; ++i) names[i] = fmt::format("{}{}", name, first + i);
  return fmt::format("{{{}}}", fmt::join(names, ", "));
}

// The results start as the sums so far. Even and odd blocks return different halves of them.
Snippet snippet_of(int architecture, const std::string& product) {
  std::string body = fmt::format(
      ".reg .b32 x<{}>, y<8>, r; .reg .pred p; mov.b64 {{x0, x1}}, a; mov.b64 {{x2, x3}}, b; mov.b64 {{x4, x5}}, c; ",
      kOperandRegisters);
  for (int i = 6; i < kOperandRegisters; ++i) body += fmt::format("prmt.b32 x{}, x{}, 0, 0x2103; ", i, i - 6);
  for (int i = 0; i < 8; ++i) body += fmt::format("mov.b32 y{}, x{}; ", i, 12 + i);
  return {.body = body + "\n" + product +
                  "\nmov.u32 r, %ctaid.x; and.b32 r, r, 1; setp.eq.u32 p, r, 0; "
                  "selp.b32 y0, y0, y2, p; selp.b32 y1, y1, y3, p; mov.b64 d, {y0, y1};",
          .types = {Type::B64, Type::B64, Type::B64, Type::B64},
          .architecture = architecture,
          .needs_whole_warps = true,
          .own_rows = factor_rows};
}

struct Form {
  std::string factors;
  int bits;
  std::string sum = "f32";

  int sum_registers() const { return sum == "f16" ? 2 : 4; }
};

// `pieces` is the depth in units of 16 bytes.
std::string warp_product(const Form& form, int pieces, bool is_sparse) {
  const std::string sums = registers('y', 0, form.sum_registers());
  const std::string metadata = form.bits == 32 ? "and.b32 r, r, 0x11111111; mad.lo.u32 r, r, 10, 0x44444444; "
                                               : "lop3.b32 r, r, 0x55555555, 0x88888888, 0xEA; ";
  return fmt::format("{0}mma{1}.sync.aligned.m16n8k{2}.row.col.{3}.{4}.{3} {5}, {6}, {7}, {5}{8};",
                     is_sparse ? "mul.hi.u32 r, x0, 0x9E3779B9; " + metadata : "",
                     is_sparse ? ".sp::ordered_metadata" : "", pieces * 128 / form.bits, form.sum, form.factors, sums,
                     registers('x', 0, is_sparse ? pieces : 2 * pieces), registers('x', 4, pieces),
                     is_sparse ? ", r, 0" : "");
}

std::string product_of_doubles(int m, int k) {
  std::string text = ".reg .b64 w<16>; ";
  for (int i = 0; i < 16; ++i) {
    text += fmt::format("mov.b64 w{0}, {{x{1}, x{2}}}; and.b64 w{0}, w{0}, 0x803FFFFFFFFFFFFF; ", i, i, i + 7);
    text += fmt::format("or.b64 w{0}, w{0}, 0x4000000000000000; ", i);
  }
  return text + fmt::format(
                    "mma.sync.aligned.m{0}n8k{1}.row.col.f64.f64.f64.f64 {2}, {3}, {4}, {2}; "
                    "mov.b64 {{y0, y1}}, w12; mov.b64 {{y2, y3}}, w{5};",
                    m, k, registers('w', 12, m / 4), registers('w', 0, m * k / 32), registers('w', 8, k / 4),
                    11 + m / 4);
}

// Every thread puts its operands in `tile`, whose address is then in `r`.
std::string shared_operands(int threads) {
  std::string text = fmt::format(
      ".shared .align 1024 .b8 tile[{}]; .reg .b32 mine; mov.u32 r, tile; mov.u32 mine, %tid.x; "
      "mad.lo.u32 mine, mine, 16, r; ",
      4 * kOperandRegisters * threads);
  for (int i = 0; i < kOperandRegisters; i += 4)
    text += fmt::format("st.shared.v4.b32 [mine+{}], {}; ", 4 * threads * i, registers('x', i, 4));
  return text;
}

// Through memory, since PTX does not say how wmma's fragments lie in registers.
std::string fragment_product(const std::string& type, int k, int count) {
  return shared_operands(32) +
         fmt::format(
             "bar.sync 0; wmma.load.a.sync.aligned.row.m16n16k{0}.shared.{1} {2}, [r], {0}; "
             "wmma.load.b.sync.aligned.col.m16n16k{0}.shared.{1} {3}, [r+1024], {0}; "
             "wmma.load.c.sync.aligned.row.m16n16k{0}.shared.f32 {4}, [r+2048], 16;\n"
             "wmma.mma.sync.aligned.row.col.m16n16k{0}.f32{5}.f32 {4}, {2}, {3}, {4};\n"
             "bar.sync 0; wmma.store.d.sync.aligned.row.m16n16k{0}.shared.f32 [r], {4}, 16; bar.sync 0; "
             "ld.shared.v2.b32 {{y0, y1}}, [mine]; ld.shared.v2.b32 {{y2, y3}}, [mine+520];",
             k, type, registers('x', 0, count), registers('x', 8, count), registers('y', 0, 8),
             type == "f16" ? "" : fmt::format(".{0}.{0}", type));
}

// `operands` follow the sums. The descriptors `left` and `right` have leading and stride offsets of 2 KiB and 1 KiB.
Snippet group_product(const Form& form, const std::string& operands, std::uint64_t swizzle = 0) {
  Snippet snippet =
      snippet_of(90, shared_operands(128) +
                         fmt::format("fence.proxy.async; bar.sync 0; .reg .b64 left, right; cvt.u64.u32 left, r; "
                                     "bfe.u64 left, left, 4, 14; or.b64 left, left, {:#x}; add.u64 right, left, 512; "
                                     "wgmma.fence.sync.aligned;\nwgmma.mma_async.sync.aligned.m64n8k{}.{}.{} {}, {};\n"
                                     "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;",
                                     swizzle << 62 | 0x40'0080'0000, 256 / form.bits, form.sum, form.factors,
                                     registers('y', 0, form.sum_registers()), operands));
  snippet.needs_a_warpgroup = true;
  return snippet;
}

void add_group_products(Snippets& snippets, const std::vector<Form>& forms) {
  for (const Form& form : forms) {
    const std::string signs = form.sum == "s32" ? "" : ", -1, 1";
    snippets.push_back(group_product(form, "left, right, 1" + signs + (form.bits == 16 ? ", 0, 0" : "")));
    snippets.push_back(group_product(form, "{x0, x1, x2, x3}, right, 0" + signs + (form.bits == 16 ? ", 0" : "")));
  }
  for (std::uint64_t swizzle = 0; swizzle < 4; ++swizzle) {
    for (const std::string transposed : {"0, 1", "1, 0"})
      snippets.push_back(group_product(forms[0], "left, right, 1, 1, -1, " + transposed, swizzle));
  }
}

}  // namespace

Snippets sum_snippets(int architecture) {
  std::vector<Form> forms{
      {"f16.f16", 16}, {"f16.f16", 16, "f16"}, {"bf16.bf16", 16}, {"tf32.tf32", 32}, {"s8.u8", 8, "s32"}};
  if (architecture >= 89)
    forms.insert(forms.end(), {{"e4m3.e4m3", 8}, {"e5m2.e5m2", 8}, {"e4m3.e5m2", 8}, {"e4m3.e4m3", 8, "f16"}});
  Snippets snippets;
  const auto add = [&](const std::string& product) { snippets.push_back(snippet_of(architecture, product)); };
  for (const Form& form : forms) {
    const bool is_fp8 = form.factors.starts_with('e');
    for (const int pieces : {1, 2}) {
      add(warp_product(form, pieces, false));
      if (!is_fp8 || (pieces == 2 && form.sum == "f32")) add(warp_product(form, 2 * pieces, true));
    }
  }
  add(fragment_product("f16", 16, 8));
  add(fragment_product("bf16", 16, 4));
  add(fragment_product("tf32", 8, 4));
  add(product_of_doubles(8, 4));
  for (int k = 4; k <= 16 && architecture >= 90; k *= 2) add(product_of_doubles(16, k));
  if (architecture == 90) add_group_products(snippets, forms);
  return snippets;
}

}  // namespace tile_verify::ptx::snippets
