#include "tests/harness.hpp"

namespace tile_verify::ptx::testing {
namespace {

TEST_CASE("lanes that loop different numbers of times keep their own values") {
  const Run run =
      run_block(70,
                "mov.u32 x, 0; mov.u32 y, t; again: setp.eq.u32 p, y, 0; @p bra done; add.u32 x, x, y; sub.u32 y, y, 1;"
                "bra again; done: activemask.b32 z; popc.b32 z, z; mad.lo.u32 x, z, 10000, x; st.u32 [mine], x;");
  for (std::uint32_t t = 0; t < 70; ++t) CHECK(run.out[t] == t * (t + 1) / 2 + (t < 64 ? 320000 : 60000));
}

TEST_CASE("a value outlives the temporaries of a block that is laid out after its use") {
  const Run run = run_lines(
      "mov.u32 x, 5; bra later; back: st.u32 [out], x; ret;"
      "later: mov.u32 y, 6; mov.u32 z, 7; add.u32 z, z, y; st.u32 [out+4], z; bra back;");
  CHECK(run.out[0] == 5);
  CHECK(run.out[1] == 13);
}

TEST_CASE("a barrier does not wait for threads that have exited") {
  const Run run =
      run_block(96,
                "setp.ge.u32 p, t, 40; @p ret; st.shared.u32 [at], t; setp.gt.u32 q, t, 9; bar.red.popc.u32 y, 0, q;"
                "ld.shared.u32 x, [s+156]; mad.lo.u32 x, y, 100, x; st.u32 [mine], x;");
  CHECK(run.faults.empty());
  CHECK(run.out[0] == 3039);
}

TEST_CASE("a barrier's reduction reaches every thread") {
  const Run run = run_block(64,
                            "setp.eq.u32 q, t, 50; bar.red.or.pred p, 0, q; selp.u32 x, 1, 0, p;"
                            "bar.red.and.pred p, 0, !q; selp.u32 y, 2, 0, p; add.u32 x, x, y; st.u32 [mine], x;");
  CHECK(run.out[0] == 1);
  CHECK(run.out[63] == 1);
}

TEST_CASE("a shuffle waits for lanes that took a longer way") {
  const Run run = run_block(32,
                            "mov.u32 x, t; setp.lt.u32 p, t, 16; @p bra far; meet: shfl.sync.bfly.b32 y, x, 16, 31, -1;"
                            "st.u32 [mine], y; ret; far: add.u32 x, x, 100; bra meet;");
  CHECK(run.faults.empty());
  CHECK(run.out[1] == 17);
  CHECK(run.out[17] == 101);
}

TEST_CASE("a barrier that cannot complete is reported") {
  const Kinds stuck{FaultKind::StuckBarrier};
  CHECK(run_block(64, "shr.u32 x, t, 5; bar.sync x;").kinds() == stuck);
  CHECK(run_block(64, "bar.sync 1, 96;").kinds() == stuck);
  CHECK(run_block(32, "setp.lt.u32 p, t, 16; @p bar.sync 0; @!p bar.sync 0;").kinds() == stuck);
  CHECK(run_block(32, "setp.lt.u32 p, t, 16; @p shfl.sync.idx.b32 x, t, 0, 31, -1; bar.sync 0;").kinds() == stuck);
  CHECK(run_block(32, "bar.warp.sync 0xFFFF;").kinds() == stuck);
  CHECK(run_block(32, "setp.lt.u32 p, t, 16; @p barrier.sync 0; @!p barrier.sync 0;").faults.empty());
  CHECK(run_block(32, "setp.lt.u32 p, t, 16; @p bar.warp.sync -1; @!p bar.warp.sync -1; bar.sync 0;").faults.empty());
}

TEST_CASE("a thread that spins lets the one that it waits for run") {
  for (const char* setter : {"1", "40"}) {
    const Run run = run_block(
        64, std::string("setp.eq.u32 p, t, 0; @!p bra others; spin: atom.add.u32 x, [out], 0; setp.eq.u32 p, x, 0;"
                        "@p bra spin; ret; others: setp.eq.u32 p, t, ") +
                setter + "; @p red.add.u32 [out], 1;");
    CHECK(run.faults.empty());
  }
}

TEST_CASE("a trap, and a kernel that does not end, stop the launch") {
  const Run trapped = run_block(64, "setp.eq.u32 p, t, 33; @p trap;");
  REQUIRE(trapped.kinds() == Kinds{FaultKind::Trap});
  CHECK(trapped.faults[0].thread->thread[0] == 33);
  CHECK(run_lines("again: bar.sync 0; bra again;", {.block = {64}, .step_limit = 1000}).kinds() ==
        Kinds{FaultKind::StepLimit});
  CHECK(run_lines("again: bra again;", {.step_limit = 100000}).kinds() == Kinds{FaultKind::StepLimit});
}

TEST_CASE("a function may be called from diverged lanes, and return early") {
  const std::string twice =
      ".func (.param .b32 r) twice(.param .b32 v) { .reg .b32 x; .reg .pred p; ld.param.u32 x, [v]; st.param.u32 [r], "
      "99;"
      "setp.eq.u32 p, x, 2; @p ret; add.u32 x, x, x; st.param.u32 [r], x; ret; }";
  const Run run = run_lines(
      "setp.eq.u32 p, t, 0; @p ret; { .param .b32 a, b; st.param.u32 [a], t; call.uni (b), twice, (a);"
      "ld.param.u32 x, [b]; } st.u32 [mine], x;",
      {.block = {4}}, twice);
  CHECK(Words(run.out.begin(), run.out.begin() + 4) == Words{0, 2, 99, 6});
}

TEST_CASE("an indexed branch goes to its target, and traps outside its list") {
  const std::string body =
      "list: .branchtargets zero, one; brx.idx t, list; one: st.u32 [mine], 11; ret; zero: st.u32 [mine], 10;";
  const Run run = run_block(2, body);
  CHECK(run.out[0] == 10);
  CHECK(run.out[1] == 11);
  CHECK(run_block(3, body).kinds() == Kinds{FaultKind::Trap});
}

TEST_CASE("instructions are counted once for each thread, whatever they decode to") {
  const std::uint64_t empty = run_block(40, "").thread_instructions;
  CHECK(run_block(40, "setp.eq.u32 p, t, 0; @p add.f16x2 x, t, t; mov.b32 {h, g}, t;").thread_instructions - empty ==
        std::uint64_t{3} * 40);
}

TEST_CASE("a note names what ran that a GPU may do differently") {
  CHECK(run_lines("mul.rn.f32 x, t, t; add.f32 y, x, t; mul.f32 x, t, t; add.rn.f32 y, x, t; ret; ex2.approx.f32 x, t;")
            .notes.empty());
  const Run run = run_lines("mul.f32 x, t, t;\nsub.f32 y, t, x;\nex2.approx.ftz.f32 x, t;");
  REQUIRE(run.notes.size() == 2);
  CHECK_THAT(run.notes[0], Catch::Contains("approximate") && Catch::EndsWith("ex2.approx.ftz.f32 at PTX:12"));
  CHECK_THAT(run.notes[1], Catch::Contains("fuse") && Catch::EndsWith("mul.f32 at PTX:10 into sub.f32 at PTX:11"));
}

}  // namespace
}  // namespace tile_verify::ptx::testing
