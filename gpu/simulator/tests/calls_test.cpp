#include "tests/harness.hpp"

#include <tile_verify/refusal.hpp>

namespace tile_verify::ptx::testing {
namespace {

const std::string kFunctions = R"(
.func (.reg .b32 r) twice(.reg .b32 v) { add.u32 v, v, v; mov.u32 r, v; ret; }
.func (.param .b32 r) negate(.param .b32 v) { .reg .b32 n; ld.param.b32 n, [v]; neg.s32 n, n; st.param.b32 [r], n; }
.func (.reg .b32 r) only_called(.reg .b32 v) { tex.1d.v4.s32.s32 {r, r, r, r}, [v, {v}]; }
)";
const std::string kThroughW =
    "one: .callprototype (.param .b32 _) _ (.param .b32 _); call (x), w, (t), one; st.u32 [mine], x;";

TEST_CASE("a call passes registers and numbers by value") {
  const Run run = run_lines("mov.u32 y, 5; call (x), twice, (y); call (z), negate, (7); st.v4.u32 [out], {x, y, z, 0};",
                            {}, kFunctions);
  CHECK(run.faults.empty());
  CHECK(Words(run.out.begin(), run.out.begin() + 3) == Words{10, 5, 0xFFFFFFF9});
}

TEST_CASE("each lane calls the function that its own pointer names") {
  const Run run =
      run_lines("mov.u64 w, twice; setp.eq.u32 p, t, 2; @p mov.u64 w, negate;" + kThroughW, {.block = {4}}, kFunctions);
  CHECK(run.faults.empty());
  CHECK(Words(run.out.begin(), run.out.begin() + 4) == Words{0, 2, 0xFFFFFFFE, 6});
}

TEST_CASE("a call through a pointer to no function is a fault") {
  CHECK(run_lines("mov.u64 w, twice; mov.u64 w, 0;" + kThroughW, {}, kFunctions).kinds() == Kinds{FaultKind::Trap});
}

TEST_CASE("a call through a pointer to a function that was not inlined has no verdict") {
  CHECK_THROWS_AS(run_lines("mov.u64 w, other;" + kThroughW, {}, ".func other() { ret; }"), BackendUnavailable);
}

TEST_CASE("no verdict names each missing instruction once, those of callees too") {
  CHECK_THROWS_WITH(run_lines("pmevent 1; call (x), only_called, (t); pmevent 2;\nstacksave.u32 x;", {}, kFunctions),
                    Catch::Matches(".*pmevent is not implemented [^;]*; the instruction tex.1d.v4.s32.s32 is not "
                                   "implemented [^;]*; the instruction stacksave.u32 is not implemented [^;]*"));
}

}  // namespace
}  // namespace tile_verify::ptx::testing
