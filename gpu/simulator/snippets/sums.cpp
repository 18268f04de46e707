#include "snippets/snippet.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx::snippets {
namespace {

// Random bits, but that the top two of each exponent are 01 or 10: terms then overlap, and none is NaN in any type
// here.
std::uint64_t overlapping_floats(std::uint64_t number) {
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  const std::uint64_t bits = scrambled(number);
  const std::uint64_t is_large = (bits >> 6 & kEachByte) * 0xFF;
  return (bits & 0x87 * kEachByte) | (is_large & 0x40 * kEachByte) | (~is_large & 0x38 * kEachByte);
}

std::vector<Row> factor_rows() {
  return numbered_rows(1024, [](std::uint64_t i) {
    return Row{overlapping_floats(3 * i), overlapping_floats(3 * i + 1), overlapping_floats(3 * i + 2), i % 32};
  });
}

}  // namespace

Snippets sum_snippets(int architecture) {
  std::vector<std::string> forms{"k16.row.col.f32.f16.f16.f32", "k16.row.col.f32.bf16.bf16.f32",
                                 "k8.row.col.f32.tf32.tf32.f32"};
  if (architecture >= 89) forms.insert(forms.end(), {"k32.row.col.f32.e4m3.e4m3.f32", "k32.row.col.f32.e5m2.e5m2.f32"});
  Snippets snippets;
  for (const std::string& form : forms) {
    snippets.push_back(
        {.body = fmt::format(
             ".reg .b32 x<6>, y<4>; mov.b64 {{x0, x1}}, a; mov.b64 {{x2, x3}}, b; mov.b64 {{x4, x5}}, c; "
             "mma.sync.aligned.m16n8{} {{y0, y1, y2, y3}}, {{x0, x1, x2, x3}}, {{x4, x5}}, {{x1, x2, x3, x4}}; "
             "mov.b64 d, {{y0, y3}};",
             form),
         .types = {Type::B64, Type::B64, Type::B64, Type::B64},
         .architecture = architecture,
         .needs_whole_warps = true,
         .own_rows = factor_rows});
  }
  return snippets;
}

}  // namespace tile_verify::ptx::snippets
