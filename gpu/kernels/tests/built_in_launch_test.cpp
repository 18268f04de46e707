#include "kernels/built_in_launch.hpp"
#include <tile_verify/case_file.hpp>
#include <tile_verify/validate.hpp>
#include "kernels/tuned_cases.hpp"

#include <fmt/format.h>
#include <catch2/catch.hpp>

#include <cstring>

using namespace tile_verify;

namespace {

BuiltInLaunch launch_of(const Case& c) {
  validate(c);
  return std::get<BuiltInLaunch>(BuiltInLaunch::of(c, true));
}

std::string why_not_run(const Case& c) { return std::get<NotRun>(BuiltInLaunch::of(c, true)).reason; }

Case rows_of(std::string_view type, Index stride, std::string_view rest) {
  return parse_case(fmt::format(R"({{"version": 1, "space": [["r", 1024], ["c", 32]],
    "buffers": {{"x": {{"random": 1, "bytes": 1099511627776}}}},
    "operand": {{"buffer": "x", "type": "{}", "dims": [["r", 1024, {}], ["c", 32, 1]]}}, {}}})",
                                type, stride, rest),
                    {});
}

}  // namespace

TEST_CASE("a case runs on the kernel that its offsets and its delivery call for") {
  constexpr std::string_view kSync = R"("read": {"width": 4})";
  constexpr std::string_view kAsync = R"("read": {"width": 4, "delivery": "async"})";
  CHECK(launch_of(rows_of("u8", 32, kSync)).entry() == "tile_verify_read_32");
  CHECK(launch_of(rows_of("u8", 1 << 23, kSync)).entry() == "tile_verify_read_64");
  CHECK(launch_of(rows_of("u8", 32, kAsync)).entry() == "tile_verify_staged_32");
  CHECK(launch_of(rows_of("u8", 1 << 23, kAsync)).entry() == "tile_verify_staged_64");
  CHECK(launch_of(rows_of("u4", 32, kAsync)).entry() == "tile_verify_read_32");  // cp.async has no 2-byte form.
  constexpr std::string_view kBulk = R"("read": {"width": 8, "delivery": "bulk"})";
  CHECK(launch_of(rows_of("f16", 32, kBulk)).entry() == "tile_verify_bulk_64");
  CHECK(launch_of(rows_of("u8", 32, kBulk)).entry() == "tile_verify_read_32");
  CHECK_THROWS_WITH(launch_of(rows_of("f16", 32, kBulk)).workload_of(rows_of("f16", 32, kBulk), 89),
                    Catch::Contains("sm_90") || Catch::Contains("DEVICE_CODE"));
}

TEST_CASE("the stages of 1024 owners with lines of 128 bytes fit in 48 KiB") {
  const BuiltInLaunch launch = launch_of(rows_of("f32", 32, R"("read": {"width": 32, "delivery": "async"}, "levels": [
    {"scope": "plane", "cuts": [{"axis": "r", "tile": 32}]}, {"scope": "unit", "cuts": [{"axis": "r", "tile": 1}]}])"));
  CHECK(launch.shared_bytes() >= Index{1024} * 2 * 16);
  CHECK(launch.shared_bytes() <= Index{48} * 1024);
}

TEST_CASE("each tuned case runs on its own kernel, from one line to 2^31 cells") {
  const auto [kernel, entry, largest] = GENERATE(table<TunedKernel, std::string, TunedSizes>(
      {{TunedKernel::PagedFp8, "tile_verify_paged_fp8", {64, 32768, 8}},
       {TunedKernel::PagedFp8Unpinned, "tile_verify_paged_fp8_unpinned", {64, 32768, 8}},
       {TunedKernel::Int4, "tile_verify_int4", {131072, 128}},
       {TunedKernel::Nvfp4, "tile_verify_nvfp4", {131072, 1024}}}));
  CHECK(launch_of(tuned_case(kernel, {}, 1)).entry() == entry);
  CHECK(launch_of(tuned_case(kernel, largest, 1)).entry() == entry);
  CHECK(launch_of(parse_case(case_text(tuned_case(kernel, {3, 21, 2}, 1), {}), {})).entry() == entry);
}

TEST_CASE("a case that differs from a tuned plan in anything takes its plan at run time") {
  Case c = tuned_case(TunedKernel::PagedFp8, {3, 21, 2}, 1);
  SECTION("a tile") { c.levels[1].cuts[0].tile = 32; }
  SECTION("a stride") { c.operand.values.codes.dims[2].stride = 0; }
  SECTION("a type") { c.operand.values.codes.type = Type::E5M2; }
  SECTION("an extent") { c.space.axes[3].extent = 64; }
  SECTION("a window") { c.operand.window[0].from = Index{1}; }
  SECTION("the masked cells") { c.output.masked = Masked::Untouched; }
  SECTION("the plane") { c.plane_width = 16; }
  SECTION("a prefetch") { c.read.prefetch = true; }
  CHECK(launch_of(c).entry() == "tile_verify_read_32");
}

TEST_CASE("a trace too long to hold is not run") {
  Case c = rows_of("u8", 32, R"("levels": [{"scope": "walk", "cuts": [{"axis": "r", "tile": 1}]}])");
  c.space.axes[0].extent = Index{1} << 25;
  CHECK_THAT(why_not_run(c), Catch::Contains("33554432 leaves"));
  CHECK(std::get<BuiltInLaunch>(BuiltInLaunch::of(c, false)).trace_bytes() == 0);
  c.levels[0].range = StepRange{5, 3};
  CHECK(launch_of(c).trace_bytes() < 1024);
}

TEST_CASE("a recorded trace is sorted by worker and keeps each one's order, and an overflow is a fault") {
  const BuiltInLaunch launch = launch_of(rows_of("u8", 32, R"("levels": [])"));
  std::vector<std::uint32_t> words{3, 0, 0, 0, /**/ 0, 1,      0, 0, 0, 9, 1, /**/ 1, 0,
                                   0, 2, 3, 8, 2,      /**/ 0, 1, 0, 0, 0, 7, 3};
  words.resize(static_cast<std::size_t>(launch.trace_bytes() / 4));
  const std::span recorded(reinterpret_cast<const std::uint8_t*>(words.data()), 4 * words.size());

  Observed observed;
  launch.complete(observed, recorded);
  CHECK(observed.trace->visits ==
        std::vector<Visit>{{{{1, 0, 0}, 2, 3}, {{8, 2}}}, {{{0, 1, 0}}, {{9, 1}}}, {{{0, 1, 0}}, {{7, 3}}}});
  CHECK(observed.faults.empty());

  words[0] = UINT32_MAX;
  launch.complete(observed, recorded);
  CHECK(observed.faults.size() == 1);
}
