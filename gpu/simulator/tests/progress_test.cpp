#include "tests/harness.hpp"

namespace tile_verify::ptx::testing {
namespace {

const Kinds kStuck{FaultKind::StuckBarrier};

// Each block waits until all have arrived.
const std::string kGridBarrier =
    "setp.ne.u32 q, t, 0; @q bra wait; red.add.u32 [out], 1; mov.u32 y, %nctaid.x;"
    "again: ld.volatile.u32 x, [out]; setp.lt.u32 p, x, y; @p bra again; wait: bar.sync 0;";

TEST_CASE("blocks wait for one another, as long as the GPU can hold them all") {
  // An A100 holds 216 blocks of 1,024 threads.
  CHECK(run_lines(kGridBarrier, {.grid = {216}, .block = {1024}}).faults.empty());
  const Run run = run_lines(kGridBarrier, {.grid = {217}, .block = {1024}});
  REQUIRE(run.kinds() == Kinds{FaultKind::StepLimit});
  CHECK_THAT(run.faults[0].detail, Catch::Contains("only 216 of the 217 blocks"));
}

TEST_CASE("a block may wait in a loop that holds a barrier") {
  const Run run = run_lines(
      "mov.u32 z, %ctaid.x; sub.u32 z, 3, z; setp.eq.u32 q, t, 0; mov.u32 x, z;"
      "again: @q ld.acquire.gpu.u32 x, [out]; setp.ne.u32 p, x, z; bar.red.or.pred p, 0, p; @p bra again;"
      "ld.u32 y, [mine+4]; mad.lo.u32 y, y, 10, z; st.u32 [mine+4], y; bar.sync 0; @q red.release.gpu.add.u32 [out], "
      "1;",
      {.grid = {4}, .block = {64}});
  CHECK(run.faults.empty());
  CHECK(run.out[64] == 123);
}

// Whoever gets past `entry` adds to out[1], and then runs `leave`. out[0] starts as 0.
Run guarded_sum(const std::string& entry, const std::string& leave, bool among_blocks) {
  const std::string numbering = among_blocks ? "mov.u32 z, %ctaid.x;" : "shr.u32 z, t, 5;";
  return run_lines(numbering + "and.b32 x, t, 31; setp.ne.u32 q, x, 0; @q ret; again:" + entry +
                       "@p bra again; ld.u32 y, [out+4]; add.u32 y, y, 1; st.u32 [out+4], y;" + leave,
                   {.grid = {among_blocks ? 3U : 1U}, .block = {among_blocks ? 32U : 96U}});
}

TEST_CASE("a lock must keep out those who find it taken") {
  const bool among_blocks = GENERATE(true, false);
  const auto lock = [&](const std::string& spins_while) {
    return guarded_sum("atom.acquire.gpu.cas.b32 x, [out], 0, 1; setp." + spins_while + ".u32 p, x, 0;",
                       "st.release.gpu.u32 [out], 0;", among_blocks);
  };
  CHECK(lock("ne").faults.empty());
  CHECK(lock("ne").out[1] == 3);
  CHECK(std::ranges::count(lock("eq").kinds(), FaultKind::GlobalRace) == 1);
}

TEST_CASE("a turn must be one waiter's alone") {
  const bool among_blocks = GENERATE(true, false);
  const auto turns = [&](const std::string& most) {
    return guarded_sum("min.u32 y, z, " + most + "; ld.acquire.gpu.u32 x, [out]; setp.lt.u32 p, x, y;",
                       "red.release.gpu.add.u32 [out], 1;", among_blocks);
  };
  CHECK(turns("2").faults.empty());
  CHECK(std::ranges::count(turns("1").kinds(), FaultKind::GlobalRace) == 1);
}

TEST_CASE("an update that another can come between is lost") {
  const std::string guess = GENERATE("ld.volatile.u32 x, [out];", "ld.u32 x, [out];");
  const auto total = [&](const std::string& retry) {
    return run_lines("again:" + guess + "add.u32 y, x, 1; atom.cas.b32 y, [out], x, y; setp.ne.u32 p, x, y;" + retry,
                     {.grid = {5}, .block = {1}})
        .out[0];
  };
  CHECK(total("@p bra again;") == 5);
  CHECK(total("") < 5);
}

TEST_CASE("a missing wait shows in a grid that is larger than the GPU") {
  // Block 1 reads what block 0 wrote.
  const auto kinds = [](const std::string& wait) {
    return run_lines(
               "setp.ne.u32 q, t, 0; @q ret; mov.u32 z, %ctaid.x; setp.ge.u32 q, z, 2; @q ret; setp.eq.u32 q, z, 0;"
               "@q st.u32 [out+4], 7; @q st.release.gpu.u32 [out], 1; @q ret;"
               "again: ld.acquire.gpu.u32 x, [out]; setp.eq.u32 p, x, 0;" +
                   wait + "ld.u32 y, [out+4]; add.u32 y, y, x; st.u32 [out+8], y;",
               {.grid = {500}, .block = {1024}})
        .kinds();
  };
  CHECK(kinds("@p bra again;").empty());
  CHECK(kinds("") == Kinds{FaultKind::GlobalRace});
}

TEST_CASE("warps that wait at different __syncthreads are a fault, and the launch goes on") {
  const auto split = [](const std::string& barrier) {
    return run_block(64, "setp.lt.u32 p, t, 32; @p " + barrier + ";\n@!p " + barrier + "; st.u32 [mine], 1;");
  };
  const Run run = split("bar.sync 0");
  CHECK(run.kinds() == kStuck);
  CHECK(run.out[63] == 1);
  CHECK(split("barrier.sync 0").faults.empty());
  CHECK(split("bar.sync 1, 64").faults.empty());
}

TEST_CASE("a barrier has one count, and no more arrivals than that") {
  CHECK(run_block(64, "setp.lt.u32 p, t, 32; @p bar.arrive 1, 64; @!p bar.sync 1, 32;").kinds() == kStuck);
  CHECK(run_block(128, "bar.sync 1, 64;").kinds() == kStuck);
  CHECK(run_block(128, "shr.u32 x, t, 6; add.u32 x, x, 1; bar.sync x, 64; bar.sync x, 64;").faults.empty());
  CHECK(run_block(128, "setp.lt.u32 p, t, 64; @p bar.sync 1, 64; bar.sync 0; @!p bar.sync 1, 64;").faults.empty());
}

TEST_CASE("a producer and a consumer may reuse their barriers") {
  const auto pipeline = [](const std::string& wait_until_empty, const std::string& say_empty) {
    return run_block(64, "setp.lt.u32 q, t, 32; mov.u32 z, 0; again: @q st.shared.u32 [at], z; @q bar.arrive 1, 64;" +
                             wait_until_empty +
                             "@!q bar.sync 1, 64; @!q ld.shared.u32 x, [at+-128]; @!q st.u32 [mine], x;" + say_empty +
                             "add.u32 z, z, 1; setp.lt.u32 p, z, 3; @p bra again;");
  };
  const Run run = pipeline("@q bar.sync 2, 64;", "@!q bar.arrive 2, 64;");
  CHECK(run.faults.empty());
  CHECK(run.out[63] == 2);
  CHECK_FALSE(pipeline("", "").faults.empty());
}

TEST_CASE("a count that includes an exited warp has no verdict") {
  CHECK_THROWS_AS(run_block(64, "setp.ge.u32 p, t, 32; @p ret; bar.sync 1, 64;"), BackendUnavailable);
}

TEST_CASE("lanes may meet at two copies of one shuffle") {
  const Run run = run_block(32,
                            "setp.lt.u32 p, t, 16; add.u32 z, t, 100; @p shfl.sync.bfly.b32 x, t, 16, 31, -1;"
                            "@!p shfl.sync.bfly.b32 y, z, 17, 31, -1; selp.b32 x, x, y, p; st.u32 [mine], x;");
  CHECK(run.faults.empty());
  CHECK(run.out[2] == 118);
  CHECK(run.out[18] == 3);
}

}  // namespace
}  // namespace tile_verify::ptx::testing
