#include "tests/harness.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx::testing {
namespace {

std::string only(int thread, std::string_view instruction) {
  return fmt::format("setp.eq.u32 p, t, {}; @p {};", thread, instruction);
}

// Its value is used, in the threads for which p holds.
constexpr std::string_view kLoad = "ld.shared.u32 x, [s]; @p st.u32 [mine], x";
constexpr std::string_view kStore = "st.shared.u32 [s], t";

TEST_CASE("a race in shared memory is found whichever thread runs first") {
  const auto [first, second] = GENERATE(std::pair{1, 2}, std::pair{2, 1}, std::pair{1, 40}, std::pair{40, 1});
  const auto [before, after] = GENERATE(std::pair{kStore, kLoad}, std::pair{kLoad, kStore}, std::pair{kStore, kStore});
  CAPTURE(first, second, before, after);
  const std::string one = only(0, kStore) + "bar.sync 0;" + only(first, before);
  const std::string two = only(second, after);
  CHECK(run_block(64, one + two).kinds() == Kinds{FaultKind::SharedRace});
  CHECK(run_block(64, one + "bar.sync 0;" + two).faults.empty());
  CHECK(run_block(64, one + "bar.warp.sync -1;" + two).faults.empty() == (first / 32 == second / 32));
  CHECK(run_block(64, one + "shfl.sync.idx.b32 y, t, 0, 31, -1;" + two).kinds() == Kinds{FaultKind::SharedRace});
}

TEST_CASE("a writer that also read does not hide the other readers") {
  const std::string all_load = only(0, kStore) + "bar.sync 0; ld.shared.u32 x, [s]; st.u32 [mine], x;";
  CHECK(run_block(64, all_load + "bar.warp.sync -1;" + only(63, kStore)).kinds() == Kinds{FaultKind::SharedRace});
  CHECK(run_block(32, all_load + only(31, kStore)).kinds() == Kinds{FaultKind::SharedRace});
}

TEST_CASE("a race between warps leaves the values that a GPU most likely would") {
  const std::string put = "st.shared.u32 [at], t;";
  const std::string take = "xor.b32 y, at, 128; ld.shared.u32 x, [y]; st.u32 [mine], x;";
  const Run run = run_block(64, GENERATE_COPY(put + take, put + "bar.sync 0;" + take + "st.shared.u32 [at], 0;"));
  CHECK(run.kinds().at(0) == FaultKind::SharedRace);
  for (std::uint32_t thread = 0; thread < 64; ++thread) CHECK(run.out[thread] == (thread ^ 32));
}

TEST_CASE("races are by the byte") {
  CHECK(run_block(2, only(0, "st.shared.u8 [s], 1") + only(1, "st.shared.u8 [s+1], 2")).faults.empty());
  CHECK(run_block(2,
                  only(0, "st.shared.v4.u32 [s], {1, 2, 3, 4}") + only(1, "ld.shared.u8 x, [s+13]; @p st.u32 [out], x"))
            .kinds() == Kinds{FaultKind::SharedRace});
}

TEST_CASE("equal writes are no race, unless one of the threads wrote something else first") {
  for (const auto& [target, kind] :
       {std::pair{"st.shared.u32 [s]", FaultKind::SharedRace}, {"st.u32 [out]", FaultKind::OutputRace}}) {
    const std::string store = target;
    CHECK(run_block(64, store + ", 7;").faults.empty());
    CHECK(run_block(64, only(0, store + ", 6") + store + ", 7;").kinds() == Kinds{kind});
    CHECK(run_block(64, store + ", 7;" + only(63, store + ", 6")).kinds() == Kinds{kind});
  }
}

TEST_CASE("a warp barrier orders only the lanes in its mask") {
  const std::string halves = "and.b32 y, t, 16; shl.b32 y, 0xFFFF, y; bar.warp.sync y;";
  CHECK(run_block(32, only(0, kStore) + halves + only(15, kLoad)).faults.empty());
  CHECK(run_block(32, only(0, kStore) + halves + only(16, kLoad)).kinds() == Kinds{FaultKind::SharedRace});
}

TEST_CASE("a named barrier orders only the warps that take part") {
  const std::string handover =
      only(32, kStore) +
      "shr.u32 y, t, 5; setp.eq.u32 q, y, 1; @q bar.arrive 1, 64; setp.eq.u32 q, y, 0; @q bar.sync 1, 64;";
  const Run run = run_block(96, handover + only(0, kLoad) + only(0, "st.u32 [out], x"));
  CHECK(run.faults.empty());
  CHECK(run.out[0] == 32);
  CHECK(run_block(96, handover + only(64, kLoad)).kinds() == Kinds{FaultKind::SharedRace});
}

TEST_CASE("atomics race with plain accesses, and not with each other") {
  const std::string counted = only(0, kStore) + "bar.sync 0; red.shared.add.u32 [s], 1;";
  const Run run = run_block(64, counted + "bar.sync 0; ld.shared.u32 x, [s]; red.add.u32 [out], x;");
  CHECK(run.faults.empty());
  CHECK(run.out[0] == 64 * 64);
  CHECK(run_block(64, counted + only(63, kLoad)).kinds() == Kinds{FaultKind::SharedRace});
  CHECK(run_lines("red.add.u32 [out], 1;", {.grid = {3}}).faults.empty());
  CHECK(run_lines("st.u32 [out], 0; red.add.u32 [out], 1;", {.grid = {3}}).kinds() == Kinds{FaultKind::OutputRace});
}

TEST_CASE("a race on the output names both threads, across blocks too") {
  const Run run = run_lines("mov.u32 x, %ctaid.y; st.u32 [mine], x;", {.grid = {1, 2}, .block = {4}});
  REQUIRE(run.kinds() == Kinds{FaultKind::OutputRace});
  CHECK(run.faults[0].thread == ThreadId{{0, 1, 0}, {0, 0, 0}});
  CHECK_THAT(run.faults[0].detail, Catch::Contains("thread (0, 0, 0) of block (0, 0, 0)") && Catch::Contains("3 more"));
  CHECK(run_block(64, only(0, "st.u32 [out], 1") + "bar.sync 0;" + only(40, "st.u32 [out], 2")).faults.empty());
}

TEST_CASE("a stage may be used only after its copy's group was waited for") {
  const auto copy = [](int offset) { return fmt::format("cp.async.ca.shared.global [s+{}], [in], 4;", offset); };
  const std::string two_groups =
      copy(0) + "cp.async.commit_group;" + copy(4) + "cp.async.commit_group; cp.async.wait_group 1;";
  const Kinds early{FaultKind::StageNotAwaited};
  CHECK(run_lines(two_groups + "ld.shared.u32 x, [s];").faults.empty());
  CHECK(run_lines(two_groups + "ld.shared.u32 x, [s+4]; st.u32 [out], x;").kinds() == early);
  CHECK(run_lines(two_groups + "st.shared.u32 [s+4], 0;").kinds() == early);
  CHECK(run_lines(copy(0) + "cp.async.wait_group 0; ld.shared.u32 x, [s]; st.u32 [out], x;").kinds() == early);
  CHECK(run_lines(copy(0) + "cp.async.wait_all; ld.shared.u32 x, [s];").faults.empty());
}

TEST_CASE("another thread needs a barrier after the wait, not before it") {
  const auto [copier, reader] = GENERATE(std::pair{0, 40}, std::pair{40, 0});
  const std::string copy = only(copier, "cp.async.ca.shared.global [s], [in], 4");
  CHECK(run_block(64, copy + "cp.async.wait_all; bar.sync 0;" + only(reader, kLoad)).faults.empty());
  CHECK(run_block(64, copy + "bar.sync 0; cp.async.wait_all;" + only(reader, kLoad)).kinds() ==
        Kinds{FaultKind::StageNotAwaited});
}

}  // namespace
}  // namespace tile_verify::ptx::testing
