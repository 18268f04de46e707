#include <tile_verify/builder.hpp>
#include <tile_verify/case_file.hpp>
#include <tile_verify/on_device.hpp>

#include <catch2/catch.hpp>

#include "gpu_memory.hpp"

using namespace tile_verify;
using Catch::Contains;

void launch_copy(const char* from, char* to, long long count, long long blocks);
void call_unimplemented();

namespace {

Case some_bytes(Draw& draw) {
  CaseBuilder builder({{"i", draw.between(1, 200)}});
  return builder.random("bytes", draw.seed()).operand("bytes", Type::U8).output(OutputType::Code).build();
}

// The launcher copies `extra` bytes too many, and rounds its grid up by `rounding`.
Verdict check_copy(Index extra, Index rounding) {
  const auto launch = [=](const Case& c, const DeviceBuffers& buffers) {
    const Index count = c.space.cells() + extra;
    launch_copy(buffers.input<char>("bytes"), buffers.output<char>(), count,
                std::max<Index>(1, (count + rounding) / 32));
  };
  return check(some_bytes, on_device(launch), {.cases = 50, .threads = 2});
}

}  // namespace

TEST_CASE("a right launcher passes") { CHECK(check_copy(0, 31).passed); }

TEST_CASE("a launcher's wrong values and its faults both shrink") {
  CHECK_THAT(check_copy(0, 0).report, Contains("to 33") && Contains("unwritten"));
  CHECK_THAT(check_copy(1, 31).report, Contains("to 1 ") && Contains("stray") && Contains("launchers.cu:4"));
}

TEST_CASE("a buffer larger than the card costs only what is read of it") {
  const Case c =
      parse_case(R"({"version": 1, "space": [["i", 4]], "buffers": {"x": {"random": 1, "bytes": 500000000000}},
      "operand": {"buffer": "x", "type": "u8", "offset": 400000000000, "dims": [["i", 4, 1]]}, "output": {"type": "code"}})",
                 ".");
  Observed run;
  on_device([](const Case&, const DeviceBuffers& buffers) {
    launch_copy(buffers.input<char>("x") + 400'000'000'000, buffers.output<char>(), 4, 1);
  })(c, run);
  Bytes expected(4);
  c.buffers[0].read(400'000'000'000, expected);
  CHECK(run.output == expected);
  CHECK(run.faults.empty());
}

TEST_CASE("a call that cannot be run, or a wrong name, is no pass") {
  CHECK_THROWS_WITH(check(some_bytes, on_device([](const Case&, const DeviceBuffers&) { call_unimplemented(); })),
                    Contains("cudaFreeArray is not implemented"));
  CHECK_THROWS_WITH(
      check(some_bytes, on_device([](const Case&, const DeviceBuffers& buffers) { buffers.input("byte"); })),
      Contains("no buffer \"byte\""));
}

TEST_CASE("the way for a real GPU uses the runtime API alone, and finds what changed and what was refused") {
  GpuMemory memory;
  memory.wait();  // Earlier tests may have left an error.
  memory.take_events();
  const Buffer from{"from", StoredBytes::owning({1, 2})};
  const Buffer to{"to", FilledBytes{{9}, 3}};
  auto* source = static_cast<char*>(memory.place(from));
  auto* target = static_cast<char*>(memory.place(to));
  CHECK(memory.changes(target, to).empty());
  launch_copy(source, target, 2, 1);
  memory.wait();
  CHECK(memory.changes(target, to) == std::vector{Patch{0, {1, 2, 9}}});
  launch_copy(source, target, 2, 0);
  memory.wait();
  CHECK(memory.take_events().faults.at(0).fault.detail == "cudaErrorInvalidConfiguration");
}
