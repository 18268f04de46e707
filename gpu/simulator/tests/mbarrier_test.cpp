#include "tests/compiled.hpp"
#include "tests/hopper.hpp"

#include <tile_verify/refusal.hpp>

namespace tile_verify::ptx::testing {
namespace {

using enum FaultKind;

const std::string kArrive = "mbarrier.arrive.shared.b64 _, [bar];";

// Thread 32 stores a word and signals, and thread 0 waits and reads it.
Run hand_over(const std::string& signal, const std::string& await) {
  return run_on_hopper(init(1) + "setp.eq.u32 q, t, 32; @!q bra other; st.shared.u32 [s], 7;" + signal +
                           "other: @!p ret;" + await + "ld.shared.u32 x, [s]; st.u32 [out], x;",
                       64);
}

TEST_CASE("a phase orders what came before its arrivals, unless a side is relaxed and has no fence") {
  const std::string relaxed = "mbarrier.arrive.relaxed.cta.shared.b64 _, [bar];";
  CHECK(hand_over(kArrive, wait("0")).faults.empty());
  CHECK(hand_over(kArrive, wait("0")).out[0] == 7);
  CHECK(hand_over(relaxed, wait("0")).kinds() == Kinds{SharedRace});
  CHECK(hand_over("fence.acq_rel.cta;" + relaxed, wait("0")).faults.empty());
  CHECK(hand_over(kArrive, wait("0", ".relaxed.cta")).kinds() == Kinds{SharedRace});
  CHECK(hand_over(kArrive, wait("0", ".relaxed.cta") + "fence.acq_rel.cta;").faults.empty());
}

TEST_CASE("a parity proves a phase only to a thread that knows of the phase before") {
  const std::string three_phases = "setp.eq.u32 q, t, 32; @!q bra other;" + kArrive + wait("0") + kArrive + wait("1") +
                                   "st.shared.u32 [s], 7;" + kArrive + "other: @!p ret;";
  CHECK(run_on_hopper(init(1) + three_phases + wait("0") + "ld.shared.u32 x, [s]; st.u32 [out], x;", 64).kinds() ==
        Kinds{SharedRace});
}

TEST_CASE("an arrival's state names its phase and the pending count, and a drop lowers the next phase's count") {
  const Run run = run_on_hopper(init(3) + R"(
    mbarrier.arrive_drop.noComplete.shared.b64 w, [bar], 2; mbarrier.pending_count.b64 x, w;
    mbarrier.test_wait.shared.b64 q, [bar], w; selp.u32 y, 1, 0, q;)" +
                                kArrive + R"(
    mbarrier.test_wait.shared.b64 q, [bar], w; selp.u32 z, 1, 0, q;)" +
                                kArrive + wait("1") + "st.v4.u32 [out], {x, y, z, 9};");
  CHECK(run.faults.empty());
  CHECK(first(run, 4) == Words{3, 0, 1, 9});
}

TEST_CASE("an mbarrier that is misused ends the launch") {
  const auto detail = [](const std::string& body) { return run_on_hopper(body).faults.at(0).detail; };
  CHECK_THAT(detail(kArrive), Catch::Contains("no mbarrier.init"));
  CHECK_THAT(detail(init(0)), Catch::Contains("cannot count 0 arrivals"));
  CHECK_THAT(detail(init(1) + "mbarrier.inval.shared.b64 [bar];" + kArrive), Catch::Contains("invalidated"));
  CHECK_THAT(detail(init(1) + "st.shared.u32 [bar+4], 0;" + kArrive), Catch::Contains("overwritten"));
  CHECK_THAT(detail(init(1) + "mbarrier.arrive.shared.b64 _, [bar], 2;"), Catch::Contains("is given 2 more"));
  CHECK_THAT(detail(init(1) + "mbarrier.arrive.noComplete.shared.b64 _, [bar], 1;"),
             Catch::Contains("completes the phase"));
  CHECK_THAT(detail(init(2) + kArrive + wait("0")),
             Catch::Contains("byte 0 of bar: its phase 0 has had 1 of 2 arrivals"));
  CHECK(run_on_hopper("setp.eq.u32 p, t, 0; @p mbarrier.init.shared.b64 [bar], 32;" + kArrive, 32).kinds() ==
        Kinds{SharedRace});
}

TEST_CASE("an mbarrier waits for the cp.async copies that it is told of") {
  const auto kinds = [](const std::string& arrival) {
    return run_on_hopper(init(1) + "cp.async.ca.shared.global [s], [in+20], 4;" + arrival + wait("0") +
                         "ld.shared.u32 x, [s]; st.u32 [out], x;")
        .kinds();
  };
  CHECK(kinds("cp.async.mbarrier.arrive.noinc.shared.b64 [bar];").empty());
  CHECK(kinds("cp.async.mbarrier.arrive.shared.b64 [bar];" + kArrive).empty());
  CHECK(kinds(kArrive) == Kinds{StageNotAwaited});
}

const std::string kMeet = "barrier.cluster.arrive; barrier.cluster.wait;";
// y is the block's rank, `mine` its word of the output, and z the other block's `s`.
const std::string kPair =
    "mov.u32 y, %cluster_ctarank; mad.wide.u32 mine, y, 4, out; xor.b32 x, y, 1; mapa.shared::cluster.u32 z, at, x;";

TEST_CASE("a block may read another's shared memory between two cluster barriers") {
  const auto run = [](const std::string& before, const std::string& after) {
    return run_on_hopper(
        kPair + "st.shared.u32 [s], y;" + before + "ld.shared::cluster.u32 x, [z]; st.u32 [mine], x;" + after, 1, 2);
  };
  CHECK(run(kMeet, kMeet).faults.empty());
  CHECK(first(run(kMeet, kMeet), 2) == Words{1, 0});
  CHECK_THAT(run(kMeet, "").faults.at(0).detail, Catch::Contains("exits without waiting"));
  CHECK(run("bar.sync 0; barrier.cluster.arrive.relaxed; barrier.cluster.wait;", kMeet).kinds() == Kinds{SharedRace});
  CHECK_THAT(run("", kMeet).faults.at(0).detail, Catch::Contains("has started"));
  CHECK_THAT(run("barrier.cluster.wait;", "").faults.at(0).detail,
             Catch::Contains("waits for good for the cluster's barrier"));
}

TEST_CASE("atomics on one block's memory need the cluster's scope") {
  const auto run = [](const std::string& scope) {
    return run_on_hopper(kPair + "st.shared.u32 [s], 0; mapa.shared::cluster.u32 z, at, 1;" + kMeet + "red.relaxed" +
                             scope + ".shared::cluster.add.u32 [z], 5;" + kMeet +
                             "ld.shared.u32 x, [s]; st.u32 [mine], x;",
                         1, 2);
  };
  CHECK(run(".cluster").faults.empty());
  CHECK(first(run(".cluster"), 2) == Words{0, 10});
  CHECK(run(".cta").kinds() == Kinds{SharedRace});
}

TEST_CASE("st.async hands a value to another block through its mbarrier") {
  const Run run = run_on_hopper(kPair + init(1) + kMeet + R"(
    mov.u32 at, bar; mapa.shared::cluster.u32 at, at, x;
    st.async.shared::cluster.mbarrier::complete_tx::bytes.v2.u32 [z], {9, y}, [at];
    mbarrier.arrive.expect_tx.shared.b64 _, [bar], 8;)" +
                                    wait("0") + "ld.shared.u32 x, [s+4]; st.u32 [mine], x;",
                                1, 2);
  CHECK(run.faults.empty());
  CHECK(first(run, 2) == Words{1, 0});
}

TEST_CASE("a cluster that no GPU runs is refused") { CHECK_THROWS_AS(run_on_hopper("", 1, 17), BadInput); }

TEST_CASE("warps cannot claim more registers than their block has") {
  const auto kinds = [](const std::string& more) {
    return run_on_hopper(
               "setp.lt.u32 p, t, 128; @p setmaxnreg.dec.sync.aligned.u32 40; @!p setmaxnreg.inc.sync.aligned.u32 " +
                   more + "; bar.sync 0;",
               384)
        .kinds();
  };
  CHECK(kinds("232").empty());
  CHECK(kinds("240") == Kinds{StuckBarrier});
}

TEST_CASE("cuda::barrier and cuda::pipeline run with no fault") {
  static const std::string text = compiled("cuda_barrier.cu", {"-arch=sm_90"});
  Words in(512);
  std::iota(in.begin(), in.end(), 0);
  Words out(in.size());
  const PtxResult result =
      launch_ptx(text, GENERATE("by_barrier", "by_pipeline"), {.block = {64}}, {ptx_input(in), ptx_output(out)});
  for (const Fault& fault : result.faults) FAIL_CHECK(fault.detail);
  for (std::size_t i = 0; i < in.size(); ++i) REQUIRE(out[i] == (i ^ 63));
}

}  // namespace
}  // namespace tile_verify::ptx::testing
