#include "tests/harness.hpp"

namespace tile_verify::ptx::testing {
namespace {

const Kinds kUninitialized{FaultKind::UninitializedRead};

TEST_CASE("a register is unwritten until its own lane writes it") {
  CHECK(run_lines("add.u32 x, x, 1;").faults.empty());
  const Run run = run_lines("\nadd.u32 x, x, 1;\nst.u32 [out], x;");
  REQUIRE(run.kinds() == kUninitialized);
  CHECK(run.faults[0].source == "PTX:11");
  CHECK(run_lines("st.u32 [out], x;").kinds() == kUninitialized);
  CHECK(run_lines("ld.u8 x, [w];").kinds().at(0) == kUninitialized[0]);
  const std::string half = "setp.lt.u32 p, t, 16; @p mov.u32 x, 1; add.u32 x, x, 1;";
  CHECK(run_block(32, half + "@p st.u32 [mine], x;").faults.empty());
  CHECK(run_block(32, half + "st.u32 [mine], x;").kinds() == kUninitialized);
}

TEST_CASE("bits are followed one by one through memory") {
  const std::string space = GENERATE("[s]", "[l]", "[out]");
  const auto put_nibble = [&](const std::string& keep, const std::string& bits) {
    return "ld.u8 y, " + space + "; and.b32 y, y, " + keep + "; or.b32 y, y, " + bits + "; st.u8 " + space + ", y;";
  };
  const std::string start = ".local .b8 l; st.u8 " + space + ", x;" + put_nibble("0xF0", "3");
  const std::string finish = "ld.u8 y, " + space + "; add.u32 y, y, 1; st.u8 [out], y;";
  CHECK(run_lines(start + finish).kinds() == kUninitialized);
  const Run run = run_lines(start + put_nibble("0x0F", "0x50") + finish);
  CHECK(run.faults.empty());
  CHECK(run.out[0] == 0x54);
}

TEST_CASE("an atomic may write single bits") {
  const std::string two_bits = "red.shared.and.b32 [s], -2; red.shared.or.b32 [s], 2; ld.shared.u32 x, [s];";
  const Run run = run_lines(two_bits + "and.b32 x, x, 3; st.u32 [out], x;");
  CHECK(run.faults.empty());
  CHECK(run.out[0] == 2);
  CHECK(run_lines(two_bits + "and.b32 x, x, 7; st.u32 [out], x;").kinds() == kUninitialized);
}

TEST_CASE("a branch on unwritten bits is a fault only if the result depends on it") {
  const std::string doubt = "ld.shared.u32 x, [s]; setp.eq.u32 p, x, 12345;";
  const Run harmless = run_lines(doubt + "@p add.u32 x, x, 1; st.shared.u32 [s], x; red.add.u32 [out], 1;");
  CHECK(harmless.faults.empty());
  CHECK(harmless.out[0] == 1);
  CHECK(run_lines(doubt + "@p st.u32 [out], 1; @!p st.u32 [out], 1;").faults.empty());
  CHECK(run_lines(doubt + "@p st.u32 [out], 1;").kinds() == kUninitialized);
  CHECK(run_lines(doubt + "mov.u32 y, 1; @p mov.u32 y, 2; st.u32 [out], y;").kinds() == kUninitialized);
  CHECK(run_lines(doubt + "@p st.u32 [out+512], 1;").kinds() == kUninitialized);
  CHECK(run_lines(doubt + "@p trap;").kinds() == kUninitialized);
  // Inverting both branches changes nothing, and other garbage does.
  CHECK(run_lines("ld.shared.u32 x, [s]; setp.eq.u32 p, x, 0; @p bra over; setp.lt.s32 q, x, 0; @q st.u32 [out], 1;"
                  "over:")
            .kinds() == kUninitialized);
}

TEST_CASE("of several branches on unwritten bits, the one that matters is named") {
  const Run run = run_lines(
      "ld.shared.u32 x, [s]; setp.eq.u32 p, x, 1; @p add.u32 x, x, 1;\n"
      "ld.shared.u32 y, [s+4]; setp.eq.u32 p, y, 1; @!p red.add.u32 [out], 1;");
  REQUIRE(run.kinds() == kUninitialized);
  CHECK(run.faults[0].source == "PTX:11");
  CHECK(run.out[0] == 1);
}

TEST_CASE("a copy of no bytes does not use its address") {
  CHECK(run_lines("cp.async.cg.shared.global [s], [w], 16, 0; cp.async.wait_all;").faults.empty());
  CHECK(run_lines("cp.async.cg.shared.global [s], [w], 16, 16;").kinds().at(0) == kUninitialized[0]);
}

TEST_CASE("shared variables lie in order, each at its own alignment") {
  const std::string prelude =
      ".shared .align 2 .b8 a[6]; .extern .shared .align 4 .b8 more[]; .shared .align 8 .b8 b[24];";
  std::string body = ".shared .b8 c[3]; .shared .align 4 .b8 unused[40]; .shared .align 16 .b8 d[32]; .shared .b32 e;";
  int word = 0;
  for (const char* name : {"e", "d", "c", "b", "a", "more"}) {
    body += std::string("mov.u32 x, ") + name + "; sub.u32 x, x, at; and.b32 x, x, 0xFFFF; st.u32 [out+" +
            std::to_string(4 * word++) + "], x;";
  }
  const Run run = run_lines(body, {}, prelude);
  // As ptxas 13.0 assembles them, after the 512 bytes of `s`.
  CHECK(Words(run.out.begin(), run.out.begin() + 6) == Words{0x230, 0x210, 0x200, 0x240, 0x234, 0x260});
  CHECK(run_lines(".shared .b32 n, v[4]; st.shared.u32 [n], 0; st.shared.v4.u32 [v], {1, 2, 3, 4};").kinds() ==
        Kinds{FaultKind::Misaligned});
}

TEST_CASE("any number of shared variables are told apart") {
  std::string body;
  for (int i = 0; i < 40; ++i)
    body += ".shared .b32 v" + std::to_string(i) + "; st.shared.u32 [v" + std::to_string(i) + "], 7;";
  CHECK(run_lines(body + "ld.shared.u32 x, [v35]; st.u32 [out], x;").out[0] == 7);
  CHECK(run_lines(body + "st.shared.u32 [v3+4], 1;").kinds() == Kinds{FaultKind::StrayWrite});
  CHECK(run_lines(body + "st.shared.u32 [v39+4], 1;").kinds() == Kinds{FaultKind::StrayWrite});
}

}  // namespace
}  // namespace tile_verify::ptx::testing
