#include "tests/harness.hpp"
#include "tests/matrices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

namespace tile_verify::ptx::matrices {
namespace {

using Register = std::array<std::uint64_t, 32>;
using Registers = std::vector<Register>;

// The layouts of the PTX manual's "Matrix Fragments for mma".
Registers factor_registers(const Matrix& matrix, int bits, int padding = 0) {
  const int each = std::max(32 / bits, 1);
  const std::size_t blocks = matrix.size() / 8;
  Registers registers(blocks * matrix[0].size() / 4 / each);
  for (std::size_t line = 0; line < matrix.size(); ++line) {
    for (std::size_t k = 0; k < matrix[0].size(); ++k) {
      registers[k / each / 4 * blocks + line / 8][line % 8 * 4 + k / each % 4] |= matrix[line][k] << padding
                                                                                                  << k % each * bits;
    }
  }
  return registers;
}

void for_accumulator(std::size_t rows, int bits, const std::function<void(int, int, int, int, int)>& each) {
  for (int row = 0; row < static_cast<int>(rows); ++row) {
    for (int column = 0; column < 8; ++column) {
      const int element = row / 8 * 2 + column % 2;
      each(row, column, bits == 16 ? element / 2 : element, row % 8 * 4 + column / 2,
           bits == 16 ? element % 2 * 16 : 0);
    }
  }
}

struct Operands {
  Registers a;
  Registers b;
  Matrix c;
  int accumulator_bits = 32;
  Registers more;  // They are x0, x1 and so on.
};

Matrix multiplied(const std::string& form, int architecture, const Operands& operands, const std::string& rest = {}) {
  const int bits = operands.accumulator_bits;
  Registers c(operands.c.size() / (bits == 16 ? 8 : 4));
  for_accumulator(operands.c.size(), bits, [&](int row, int column, int r, int lane, int shift) {
    c[r][lane] |= operands.c[row][column] << shift;
  });
  Registers all;
  std::string text;
  const auto declare = [&](char name, const Registers& registers) {
    std::vector<std::string> names;
    for (const Register& each : registers) {
      names.push_back(fmt::format("{}{}", name, names.size()));
      text +=
          fmt::format(".reg .b{0} {1}; ld.b{0} {1}, [at+{2}];\n", std::max(bits, 32), names.back(), 256 * all.size());
      all.push_back(each);
    }
    return fmt::format("{{{}}}", fmt::join(names, ", "));
  };
  const std::array lists{declare('c', c), declare('a', operands.a), declare('b', operands.b),
                         declare('x', operands.more)};
  text +=
      fmt::format("mma.sync.aligned.row.col.{0} {1}, {2}, {3}, {1}{4};\n", form, lists[0], lists[1], lists[2], rest);
  for (std::size_t r = 0; r < c.size(); ++r)
    text += fmt::format("st.b{} [to+{}], c{};\n", std::max(bits, 32), 256 * r, r);
  const PtxResult result =
      launch_ptx(fmt::format(".version 8.8\n.target sm_{}\n.address_size 64\n.entry k(.param .u64 in, .param .u64 out) "
                             "{{ .reg .b64 at, to; "
                             "ld.param.u64 at, [in]; ld.param.u64 to, [out]; mad.wide.u32 at, %laneid, 8, at; "
                             "mad.wide.u32 to, %laneid, 8, to; {} }}",
                             architecture, text),
                 "k", {.block = {32}}, {ptx_input(all), ptx_output(c)});
  if (!result.faults.empty()) return {};
  Matrix d = operands.c;
  for_accumulator(d.size(), bits, [&](int row, int column, int r, int lane, int shift) {
    d[row][column] = c[r][lane] >> shift & low_bits(bits);
  });
  return d;
}

// The scales lie in the last threads and bytes that their selectors allow.
Registers scale_registers(const Matrix& of_a, const Matrix& of_b) {
  Registers registers(2);
  for (std::size_t i = 0, count = of_a[0].size(); i < count; ++i) {
    for (int row = 0; row < 16; ++row) registers[0][row % 8 * 4 + 2 + row / 8] |= of_a[row][i] << 8 * (4 - count + i);
    for (int column = 0; column < 8; ++column) registers[1][column * 4 + 3] |= of_b[column][i] << 8 * (4 - count + i);
  }
  return registers;
}

std::uint64_t digest_of(const RecordedForm& form) {
  const bool is_scaled = form.parts.size() == 8;
  const auto types = form.parts.end() - (is_scaled ? 5 : 4);
  const int m = form.text[1] == '8' ? 8 : 16;
  const int k = std::stoi(form.text.substr(form.text.find('k') + 1));
  const int bits = is_scaled && k == 64 ? 4 : room_of(types[1]);
  const int scales = is_scaled ? k / std::stoi(form.parts[2].substr(5)) : 0;
  std::string opcode = form.text;
  if (is_scaled) opcode.replace(opcode.find("block"), 7, fmt::format("block_scale.scale_vec::{}X", scales));
  std::uint64_t digest = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto factor = [&](int operand, int lines) {
      const std::string& type = types[1 + operand];
      return factor_registers(drawn(type, trial, operand, lines, k), bits, type == "e2m1" && bits == 8 ? 2 : 0);
    };
    Operands operands{factor(0, m), factor(1, 8), drawn(types[0], trial, 2, m, 8), room_of(types[0])};
    if (is_scaled)
      operands.more = scale_registers(drawn(types[4], trial, 3, m, scales), drawn(types[4], trial, 4, 8, scales));
    const std::string rest = is_scaled ? fmt::format(", x0, {{{0}, 1}}, x1, {{{0}, 3}}", 4 - scales) : "";
    digest = digest_with(digest, multiplied(opcode, form.architecture, operands, rest), types[0]);
  }
  return digest;
}

TEST_CASE("float products have the bits that the mmasim package gives for each GPU") {
  const std::vector<RecordedForm> forms = recorded_forms("mma");
  REQUIRE(forms.size() > 100);
  for (const RecordedForm& form : forms) {
    INFO("sm_" << form.architecture << " " << form.text);
    CHECK(digest_of(form) == form.digest);
  }
}

Matrix filled(int lines, int depth, const std::function<std::uint64_t(std::uint64_t)>& code) {
  Matrix matrix(lines, std::vector<std::uint64_t>(depth));
  for (int i = 0; i < lines * depth; ++i) matrix[i / depth][i % depth] = code(snippets::scrambled(lines << 16 | i));
  return matrix;
}

TEST_CASE("integer and bit products are exact") {
  using Term = std::int64_t (*)(std::int64_t, std::int64_t);
  const auto [form, m, k, bits, term] = GENERATE(table<std::string, int, int, int, Term>({
      {"m8n8k16.s32.u8.s8.s32", 8, 16, 8, [](std::int64_t a, std::int64_t b) { return a * (b - (b & 128) * 2); }},
      {"m16n8k64.s32.s4.u4.s32", 16, 64, 4, [](std::int64_t a, std::int64_t b) { return (a - (a & 8) * 2) * b; }},
      {"m8n8k128.s32.b1.b1.s32.xor.popc", 8, 128, 1, [](std::int64_t a, std::int64_t b) { return a ^ b; }},
      {"m16n8k256.s32.b1.b1.s32.and.popc", 16, 256, 1, [](std::int64_t a, std::int64_t b) { return a & b; }},
  }));
  const auto code = [mask = low_bits(bits)](std::uint64_t choice) { return choice & mask; };
  const Matrix a = filled(m, k, code);
  const Matrix b = filled(8, k, [&](std::uint64_t choice) { return code(choice >> 20); });
  const Matrix c = filled(m, 8, [](std::uint64_t choice) { return choice >> 32; });
  Matrix d = c;
  for (int i = 0; i < m * 8 * k; ++i) {
    std::uint64_t& sum = d[i / k / 8][i / k % 8];
    sum = (sum + term(static_cast<std::int64_t>(a[i / k / 8][i % k]), static_cast<std::int64_t>(b[i / k % 8][i % k]))) &
          low_bits(32);
  }
  CHECK(multiplied(form, 80, {factor_registers(a, bits), factor_registers(b, bits), c}) == d);
}

TEST_CASE("a sparse product is that of the matrix which its metadata describes") {
  const auto [types, k, bits, selector, one] =
      GENERATE(table<std::string, int, int, int, std::uint64_t>({{"f32.f16.f16.f32", 16, 16, 3, 0x3C00},
                                                                 {"f32.f16.f16.f32", 32, 16, 1, 0x3C00},
                                                                 {"f32.tf32.tf32.f32", 16, 32, 1, 0x3F800000},
                                                                 {"s32.s8.s8.s32", 32, 8, 1, 0},
                                                                 {"s32.s8.s8.s32", 64, 8, 0, 0},
                                                                 {"s32.u4.u4.s32", 128, 4, 0, 0}}));
  const auto code = [one = one, bits = bits](std::uint64_t choice) {
    return one == 0 ? choice & low_bits(bits) : one | (choice & 7) << (bits == 16 ? 7 : 20);
  };
  const Matrix kept = filled(16, k / 2, code);
  const Matrix b = filled(8, k, code);
  const Matrix c = filled(16, 8, [](std::uint64_t) { return 0; });
  Matrix whole = filled(16, k, [](std::uint64_t) { return 0; });
  Register metadata{};
  const int chunk = bits == 32 ? 2 : bits == 4 ? 8 : 4;
  for (int row = 0; row < 16; ++row) {
    for (int n = 0; n < k / chunk; ++n) {
      const std::uint64_t pair =
          std::array{4U, 14U, 8U, 9U, 12U, 13U}[snippets::scrambled(row * 64 + n) % (bits == 32 ? 2 : 6)];
      for (int i = 0; i < chunk / 2; ++i) {
        const std::uint64_t place = bits == 32  ? pair / 8
                                    : bits == 4 ? (pair >> i / 2 * 2 & 3) * 2 + i % 2
                                                : pair >> 2 * i & 3;
        whole[row][static_cast<std::size_t>(n) * chunk + place] = kept[row][n * chunk / 2 + i];
      }
      if (bits >= 16) metadata[row % 8 * 4 + selector * (k / chunk / 4) + n / 4] |= pair << (row / 8 * 16 + n % 4 * 4);
      if (bits < 16) metadata[row % 8 * 4 + selector * 2 + n / 8 * 2 + row / 8] |= pair << n % 8 * 4;
    }
  }
  const std::string form = fmt::format("m16n8k{}.{}", k, types);
  Operands sparse{factor_registers(kept, bits), factor_registers(b, bits), c, 32, {metadata}};
  const auto product = [&, selector = selector] {
    return multiplied("sp::ordered_metadata." + form, 80, sparse, fmt::format(", x0, {}", selector));
  };
  const Matrix dense = multiplied(form, 80, {factor_registers(whole, bits), sparse.b, c});
  REQUIRE(dense.size() == 16);
  CHECK(product() == dense);
  sparse.more[0][3] = 0;
  CHECK(product().empty());
}

TEST_CASE("an unwritten element spoils its own row of a product, and no other") {
  const auto stored_by = [](int lane) {
    return testing::run_block(
               32, fmt::format("mov.b32 x, 0; mov.b32 y, 0; setp.eq.u32 p, t, 5; @p ld.shared.b32 x, [s]; "
                               "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {{z, _}}, {{x, y}}, {{y}}, {{y, y}};"
                               "setp.eq.u32 p, t, {}; @p st.u32 [out], z;",
                               lane))
        .kinds();
  };
  CHECK(stored_by(7) == testing::Kinds{FaultKind::UninitializedRead});
  CHECK(stored_by(8).empty());
}

}  // namespace
}  // namespace tile_verify::ptx::matrices
