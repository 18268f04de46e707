#include "tests/harness.hpp"

namespace tile_verify::ptx::testing {
namespace {

using enum FaultKind;

TEST_CASE("a stray write is reported with its buffer, offset, thread and line") {
  const Run run = run_block(3, "st.u32 [mine+504], t;");
  REQUIRE(run.kinds() == Kinds{StrayWrite});
  CHECK(run.faults[0].access == Access{"out", 512, 4, 512});
  CHECK(run.faults[0].thread == ThreadId{{0, 0, 0}, {2, 0, 0}});
  CHECK(run.faults[0].source == "PTX:10");
  CHECK(run.out[127] == 1);
}

TEST_CASE("no distance leads from one buffer into another") {
  for (int shift = 10; shift < 64; ++shift) {
    CAPTURE(shift);
    CHECK(run_lines("shl.b64 w, 1, " + std::to_string(shift) + "; add.u64 w, w, in; st.u32 [w], 1;").kinds() ==
          Kinds{StrayWrite});
  }
  CHECK(run_lines(".shared .b32 next[4]; st.shared.u32 [next], 1; st.shared.u32 [s+512], 1;").kinds() ==
        Kinds{StrayWrite});
  CHECK(run_lines(".local .b32 one[1], two[1]; st.local.u32 [two+-4], 1;").kinds() == Kinds{StrayWrite});
}

TEST_CASE("an access before a buffer has a negative offset, and a null pointer has no buffer") {
  CHECK(run_lines("st.u32 [out+-4], 1;").faults.at(0).access == Access{"out", -4, 4, 512});
  CHECK(run_lines("mov.u64 w, 0; st.u32 [w+8], 1;").faults.at(0).access == Access{"", 8, 4, 0});
}

TEST_CASE("dynamic shared memory has the launch's size") {
  const std::string dynamic = ".extern .shared .align 4 .b8 more[];";
  CHECK(run_lines("st.shared.u32 [more+4], 1;", {.shared_bytes = 8}, dynamic).faults.empty());
  CHECK(run_lines("st.shared.u32 [more+4], 1;", {.shared_bytes = 7}, dynamic).kinds() == Kinds{StrayWrite});
}

TEST_CASE("an input cannot be written") {
  CHECK(run_lines("st.global.u8 [in], 0;").kinds() == Kinds{WriteToInput});
  CHECK(run_lines("red.global.add.u32 [in], 0;").kinds() == Kinds{WriteToInput});
}

TEST_CASE("an access is aligned to its whole vector") {
  CHECK(run_lines("ld.v2.u32 {x, y}, [in+8];").faults.empty());
  CHECK(run_lines("ld.v2.u32 {x, y}, [in+4];").kinds() == Kinds{Misaligned});
  CHECK(run_lines("st.shared.u16 [s+1], 0;").kinds() == Kinds{Misaligned});
  CHECK(run_lines("cp.async.ca.shared.global [s], [in+4], 8;").kinds() == Kinds{Misaligned});
}

TEST_CASE("stray bytes are told apart by whether they are used") {
  // The word holds the input's last two bytes, and two more.
  const auto after = [](const std::string& use) { return run_lines("ld.u32 x, [in+16];" + use).kinds(); };
  for (const char* discards :
       {"", "st.u16 [out], x;", "and.b32 y, x, 0xFFFF; st.u32 [out], y;", "shl.b32 y, x, 16; st.u32 [out], y;",
        "add.u32 y, x, 1; st.u16 [out], y;", "prmt.b32 y, x, 0, 0x1010; st.u32 [out], y;",
        "bfe.u32 y, x, 12, 4; st.u32 [out], y;", "lop3.b32 y, x, 15, 0x6400, 0xEA; st.u32 [out], y;",
        "mov.b32 {h, g}, x; cvt.f32.f16 y, h; st.u32 [out], y;", "mul.f16x2 y, x, x; st.u16 [out], y;",
        "cvt.rn.f32.u8 y, x; st.u32 [out], y;", "setp.eq.u32 p, t, 1; selp.b32 y, x, 0, p; st.u32 [out], y;",
        "mov.u32 x, 1; st.u32 [out], x;", "st.shared.u32 [s], x; ld.shared.u16 h, [s]; st.u16 [out], h;"}) {
    CAPTURE(discards);
    CHECK(after(discards) == Kinds{DiscardedRead});
  }
  for (const char* uses :
       {"st.u32 [out], x;", "shr.u32 y, x, 9; st.u8 [out], y;", "and.b32 y, x, 0x10000; st.u32 [out], y;",
        "mul.f32 y, x, 0.0; st.u32 [out], y;", "xor.b32 y, x, 5; st.u32 [out], y;", "shl.b32 y, 1, x; st.u8 [out], y;",
        "setp.eq.u32 p, x, 0; @p ret;", "shr.u32 y, x, 24; cvt.u64.u32 w, y; add.u64 w, w, in; ld.u8 y, [w];",
        "shfl.sync.idx.b32 y, x, 0, 31, 1; st.u32 [out], y;",
        "st.shared.u32 [s], x; ld.shared.u16 h, [s+2]; st.u16 [out], h;", "red.add.u32 [out], x;",
        ".local .b32 l; st.local.u32 [l], x; ld.local.s8 y, [l+3]; shr.u32 y, y, 20; st.u8 [out], y;"}) {
    CAPTURE(uses);
    CHECK(after(uses) == Kinds{StrayRead});
  }
  CHECK(run_lines("ld.u32 x, [in+16]; st.u16 [out], x;").out[0] == 0x1211);
}

TEST_CASE("of many stray reads, the one that was used is named") {
  const Run run = run_block(8, "mad.wide.u32 w, t, 4, in; ld.u32 x, [w+32]; setp.eq.u32 p, t, 5; @p st.u32 [out], x;");
  REQUIRE(run.kinds() == Kinds{StrayRead, DiscardedRead});
  CHECK(run.faults[0].access->offset == 52);
  CHECK_THAT(run.faults[0].detail, Catch::Contains("reached an output"));
}

TEST_CASE("memory that nothing wrote is a fault only when its value is used") {
  CHECK(run_lines("ld.shared.u32 x, [s]; st.shared.u32 [s+4], x;").faults.empty());
  CHECK(run_lines("ld.shared.u32 x, [s]; st.u32 [out], x;").kinds() == Kinds{UninitializedRead});
  CHECK(run_lines("atom.shared.add.u32 x, [s], 1; ld.shared.u32 x, [s]; st.u32 [out], x;").kinds() ==
        Kinds{UninitializedRead});
  const std::string half_written = ".local .b32 l; st.local.u16 [l], 7; ld.local.u32 x, [l];";
  CHECK(run_lines(half_written + "st.u16 [out], x;").faults.empty());
  CHECK(run_lines(half_written + "setp.eq.u32 p, x, 7; @p ret; st.u32 [out], 1;").kinds() == Kinds{UninitializedRead});
}

TEST_CASE("a block inherits nothing from the one before") {
  const std::string first_writes =
      "mov.u32 y, %ctaid.x; setp.eq.u32 p, y, 0; .local .b32 l; @p st.shared.u32 [s], 1; @p st.local.u32 [l], 1;";
  for (const char* load : {"ld.shared.u32 x, [s];", "ld.local.u32 x, [l];"}) {
    const Run run = run_lines(first_writes + load + "setp.eq.u32 p, x, 1; @p ret; st.u32 [out], 1;", {.grid = {2}});
    REQUIRE(run.kinds() == Kinds{UninitializedRead});
    CHECK(run.faults[0].thread->block[0] == 1);
  }
}

TEST_CASE("a quotient by zero, or a shuffle from an absent lane, is as unknown as unwritten memory") {
  CHECK(run_lines("div.u32 x, 1, t;").faults.empty());
  CHECK(run_lines("div.u32 x, 1, t; st.u32 [out], x;").kinds() == Kinds{UninitializedRead});
  CHECK(run_block(20, "shfl.sync.down.b32 x, t, 4, 31, -1; setp.lt.u32 p, t, 16; @p st.u32 [mine], x;").faults.empty());
  CHECK(run_block(20, "shfl.sync.down.b32 x, t, 4, 31, -1; st.u32 [mine], x;").kinds() == Kinds{UninitializedRead});
}

TEST_CASE("a generic address reaches every state space") {
  const Run run = run_lines(
      ".local .b32 l; cvta.shared.u64 w, s; st.u32 [w+4], 5; ld.shared.u32 x, [s+4]; st.u32 [out], x;"
      "cvta.local.u64 w, l; st.u32 [w], 6; ld.local.u32 x, [l]; st.u32 [out+4], x;"
      "ld.global.u64 w, [pointer]; ld.u32 x, [w]; st.u32 [out+8], x;"
      "ld.const.u32 x, [table+8]; st.u32 [out+12], x;"
      "mov.u64 w, in_; ld.param.u64 w, [w]; ld.u8 x, [w+2]; st.u32 [out+16], x;",
      {}, ".const .u32 table[3] = {7, 8}; .global .u64 pointer = generic(table)+4;");
  CHECK(run.faults.empty());
  CHECK(Words(run.out.begin(), run.out.begin() + 5) == Words{5, 6, 8, 0, 3});
}

TEST_CASE("a partial asynchronous copy reads only its part, and fills the rest with zeros") {
  const Run run = run_lines(
      "cp.async.cg.shared.global [s], [in+16], 16, 2; cp.async.cg.shared.global [s+16], [in+64], 16, 0;"
      "cp.async.wait_all; ld.shared.u32 x, [s]; ld.shared.u32 y, [s+16]; st.v2.u32 [out], {x, y};");
  CHECK(run.faults.empty());
  CHECK(run.out[0] == 0x1211);
}

}  // namespace
}  // namespace tile_verify::ptx::testing
