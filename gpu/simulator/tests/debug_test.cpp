#include "tests/compiled.hpp"
#include "tests/harness.hpp"

namespace tile_verify::ptx::testing {
namespace {

Run run_debug_build(const char* entry, std::uint32_t threads) {
  static const std::string text = compiled("debug.cu", {"-arch=sm_80", "-G"});
  Run run;
  static_cast<PtxResult&>(run) = launch_ptx(text, entry, {.block = {threads}}, {ptx_output(run.out)});
  REQUIRE(run.faults.empty());
  return run;
}

TEST_CASE("a debug build of cooperative groups runs") {
  const Run run = run_debug_build("groups", 32);
  for (std::uint32_t t = 0; t < 32; ++t) CHECK(run.out[t] == (t < 16 ? 120U : 376U) + (t % 3 == 0 ? 6000 : 0));
}

TEST_CASE("a virtual call reaches each object's own function") {
  const Run run = run_debug_build("virtual_call", 6);
  CHECK(Words(run.out.begin(), run.out.begin() + 6) == Words{0, 1, 2, 9, 4, 25});
}

TEST_CASE("printf formats as C does, and returns its count of arguments") {
  const Run run = run_debug_build("prints", 2);
  CHECK(run.notes.back() ==
        "the kernel printed:\n"
        "0| 0.00|ab  |x|0x10000000000|001|  2.500000e-01|+007|(nil)|100%\n"
        "-1| 1.50|ab  |y|0x10000000000|001|  2.500000e-01|+007|(nil)|100%\n");
  CHECK(run.out[0] == 10);
}

}  // namespace
}  // namespace tile_verify::ptx::testing
