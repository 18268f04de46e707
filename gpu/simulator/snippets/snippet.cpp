#include "snippets/snippet.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>

namespace tile_verify::ptx::snippets {
namespace {

using Values = std::vector<std::uint64_t>;

int fraction_bits_of(Type type) {
  return type == Type::F16 ? 10 : type == Type::BF16 ? 7 : type == Type::F64 ? 52 : 23;
}

Values integer_edges(int bits) {
  Values values{0, 1, 2, 7, 8, 16, 31, 32, 33, 64, 0xFF, 0x100, 0x80'0000, 0xFEDC'BA98, scrambled(1), scrambled(2)};
  const std::uint64_t top = std::uint64_t{1} << (bits - 1);
  for (const std::uint64_t value : {top - 1, top, top + 1, ~std::uint64_t{0}, ~std::uint64_t{1}})
    values.push_back(value);
  return values;
}

Values float_edges(Type type) {
  const int fraction = fraction_bits_of(type);
  const std::uint64_t unit = std::uint64_t{1} << fraction;
  const std::uint64_t sign = std::uint64_t{1} << (bits_of(type) - 1);
  const std::uint64_t infinity = sign - unit;
  const std::uint64_t one = (infinity >> 1) & ~(unit - 1);
  const std::uint64_t half_an_ulp = one - (fraction + 1) * unit;
  Values values{infinity + unit / 2};
  for (const std::uint64_t value :
       {std::uint64_t{0}, std::uint64_t{1}, unit - 1, unit, half_an_ulp, one - 1, one, one + 1, one + unit + unit / 2,
        one + scrambled(3) % (4 * unit), infinity - 1, infinity}) {
    values.insert(values.end(), {value, value | sign});
  }
  return values;
}

Values edges_of(Type type) {
  if (type == Type::Pred) return {0, 1};
  Values values = is_float(element_of(type)) && bits_of(element_of(type)) >= 16
                      ? float_edges(element_of(type))
                      : integer_edges(bits_of(element_of(type)));
  for (std::uint64_t& value : values) value &= low_bits(bits_of(element_of(type)));
  const Values halves = values;
  for (std::size_t i = 0; is_pair(type) && i < values.size(); ++i)
    values[i] |= halves[(7 * i + 3) % halves.size()] << bits_of(type) / 2;
  return values;
}

// An instruction with one source can afford every code, or else ties and their neighbours at every width.
Values many_of(Type type) {
  Values values = edges_of(type);
  const int bits = bits_of(type);
  for (std::uint64_t i = 0; i < (bits <= 16 ? 1U << bits : 2048); ++i) {
    std::uint64_t value = bits <= 16 ? i : scrambled(i);
    if (type == Type::F32 && i % 4 != 0) value = (value & 0x807F'FFFF) | (100 + i / 4 % 96) << 23;
    if (type == Type::F64 && i % 4 != 0) value = (value & 0x800F'FFFF'FFFF'FFFF) | (870 + i / 4 % 290) << 52;
    if (is_integer(type) && bits > 16) value = (value & low_bits(bits)) >> i % bits;
    values.push_back(value & low_bits(bits));
    if (bits <= 16) continue;
    const std::uint64_t tie = std::uint64_t{1} << scrambled(~i) % (is_float(type) ? fraction_bits_of(type) : bits);
    for (const std::uint64_t near : {tie - 1, tie, tie + 1})
      values.push_back(((value & ~(2 * tie - 1)) | near) & low_bits(bits));
  }
  return values;
}

}  // namespace

std::string register_type(Type type) { return type == Type::Pred ? "pred" : fmt::format("b{}", bits_of(type)); }

std::uint64_t infinity_of(Type type) {
  return is_float(type) && bits_of(type) >= 16 ? low_bits(bits_of(type) - 1) & ~low_bits(fraction_bits_of(type)) : 0;
}

std::uint64_t scrambled(std::uint64_t number) {
  for (int round = 0; round < 3; ++round) number = std::rotl(number * 0xD6E8'FEB8'6659'FD93 + 1, 29);
  return number;
}

std::vector<Row> numbered_rows(std::size_t count, Row (*values)(std::uint64_t number)) {
  std::vector<Row> rows(count);
  for (std::size_t i = 0; i < count; ++i) rows[i] = values(i);
  return rows;
}

std::string module_header(std::string_view target) {
  return fmt::format(".version {}\n.target {}\n.address_size 64\n", target == "sm_80" ? "8.5" : "8.8", target);
}

std::string Snippet::target() const {
  return fmt::format("sm_{}{}", architecture, architecture >= 100 || needs_a_warpgroup ? "a" : "");
}
std::string Snippet::module() const { return module_header(target()) + kernel("snippet"); }

std::string Snippet::kernel(std::string_view name) const {
  std::string text = fmt::format(R"(.visible .entry {}(.param .u64 rows, .param .u64 results) {{
  .reg .b32 lane, %r<3>;  .reg .b64 %rd<4>;  .reg .{} d;
  mov.u32 %r0, %ctaid.x;  mov.u32 %r1, %ntid.x;  mov.u32 %r2, %tid.x;  mad.lo.u32 %r0, %r0, %r1, %r2;
  ld.param.u64 %rd0, [rows];     mad.wide.u32 %rd0, %r0, 32, %rd0;  ld.u32 lane, [%rd0+24];
  ld.param.u64 %rd1, [results];  mad.wide.u32 %rd1, %r0, 8, %rd1;
)",
                                 name, register_type(types[0]));
  for (std::size_t i = 1; i < types.size(); ++i) {
    const char source = "abc"[i - 1];
    text += fmt::format("  .reg .{} {};  ", register_type(types[i]), source);
    text += types[i] == Type::Pred
                ? fmt::format("ld.u32 %r1, [%rd0+{}];  setp.ne.u32 {}, %r1, 0;\n", 8 * (i - 1), source)
                : fmt::format("ld.{} {}, [%rd0+{}];\n", register_type(types[i]), source, 8 * (i - 1));
  }
  const std::string widen =
      types[0] == Type::Pred ? "selp.u64 %rd2, 1, 0, d" : fmt::format("cvt.u64.u{} %rd2, d", bits_of(types[0]));
  return text + fmt::format("  {{ {} }}\n  {};  st.u64 [%rd1], %rd2;\n  ret;\n}}\n", body, widen);
}

std::vector<Row> Snippet::rows() const {
  std::array<Values, 3> values{Values{0}, Values{0}, Values{0}};
  for (std::size_t i = 1; i < types.size() && !own_rows; ++i)
    values[i - 1] = types.size() == 2 ? many_of(types[i]) : edges_of(types[i]);
  std::vector<Row> all;
  for (const std::uint64_t a : values[0]) {
    for (const std::uint64_t b : values[1]) {
      for (const std::uint64_t c : values[2]) all.push_back({a, b, c});
    }
  }
  if (own_rows) all = own_rows();
  all.resize((all.size() + 31) / 32 * 32, all.back());
  for (std::size_t i = 0; i < all.size(); ++i) all[i].lane = i % 32;
  return all;
}

std::uint64_t Snippet::expected(const Row& row) const {
  if (host_rounding != FE_TONEAREST) std::fesetround(host_rounding);
  const std::uint64_t value = reference(row);
  if (host_rounding != FE_TONEAREST) std::fesetround(FE_TONEAREST);
  return value & low_bits(bits_of(types[0]));
}

std::uint64_t Snippet::with_one_nan(std::uint64_t x) const {
  const Type element = element_of(types[0]);
  const int bits = bits_of(element);
  const std::uint64_t infinity = infinity_of(element);
  if (infinity == 0) return x;
  const auto canonical = [&](std::uint64_t value) {
    return (value & low_bits(bits - 1)) > infinity ? low_bits(bits) : value & low_bits(bits);
  };
  return is_pair(types[0]) ? canonical(x) | canonical(x >> bits) << bits : canonical(x);
}

Snippets all_snippets() {
  Snippets all;
  for (const auto family :
       {integer_snippets, bit_snippets, video_snippets, float_snippets, conversion_snippets, warp_snippets}) {
    for (Snippet& snippet : family()) all.push_back(std::move(snippet));
  }
  return all;
}

}  // namespace tile_verify::ptx::snippets
