// The tuned kernels' PTX, whose packed conversions the host backend does not run.
#include <tile_verify/oracle.hpp>
#include <tile_verify/ptx_backend.hpp>

#include <catch2/catch.hpp>

#include "backends/case_backend.hpp"
#include "kernels/built_in_launch.hpp"
#include "kernels/tuned_cases.hpp"

namespace tile_verify {
namespace {

// Thread-instructions a value, of a run that must be right.
double checked_run_for(int architecture, const Case& c) {
  static const auto ptx = ptx_backend();
  const auto& backend = dynamic_cast<const backends::CaseBackend&>(*ptx);
  auto [made, observe] = std::get<backends::PreparedCase>(backend.prepare(c, {.trace = false}));
  workload::Workload& work = made.workload;
  workload::Launch& launch = work.launches.front();
  REQUIRE_THAT(launch.entry, !Catch::Contains("read_"));
  launch.code = workload::BuiltInText{built_in_ptx(launch.entry, architecture)};
  const auto ran = std::get<workload::Ran>(backend.run_workloads({&work, 1}).front());
  CHECK_FALSE(judge(c, observe(work, ran)));
  return static_cast<double>(ran.thread_instructions) / static_cast<double>(c.space.cells());
}

Buffer& buffer_named(Case& c, std::string_view name) { return *std::ranges::find(c.buffers, name, &Buffer::name); }

Bytes bytes_of_word(std::uint32_t word) {
  const auto bytes = std::bit_cast<std::array<std::uint8_t, 4>>(word);
  return {bytes.begin(), bytes.end()};
}

TEST_CASE("a tuned kernel is exact under any scale, on both targets") {
  const int architecture = GENERATE(80, 90);
  // Zeros, a subnormal, the largest, infinity, NaN, and ordinary ones of each sign.
  for (const std::uint32_t scale :
       {0U, 0x80000000U, 3U, 0x7F7FFFFFU, 0x7F800000U, 0x7FC00000U, 0x3E99999AU, 0xC7A12345U}) {
    CAPTURE(architecture, scale);
    for (const TunedKernel kernel : {TunedKernel::PagedFp8, TunedKernel::PagedFp8Unpinned}) {
      Case cache = tuned_case(kernel, {2, 37, 1}, scale);
      buffer_named(cache, "scale").source = FilledBytes{bytes_of_word(scale), 4};
      checked_run_for(architecture, cache);
    }
    // An odd number of groups starts every other row between two multiples of 16 bytes.
    Case weights = tuned_case(TunedKernel::Nvfp4, {18, 65 + scale % 2}, scale);
    buffer_named(weights, "global").source = FilledBytes{bytes_of_word(scale), 4};
    checked_run_for(architecture, weights);
    checked_run_for(architecture, tuned_case(TunedKernel::Int4, {18, 9}, scale));
  }
}

TEST_CASE("a tuned kernel takes at most six instructions a value on sm_90, with no cell masked") {
  for (const TunedKernel kernel : {TunedKernel::PagedFp8, TunedKernel::PagedFp8Unpinned}) {
    Case cache = tuned_case(kernel, {1, 256, 1}, 1);
    buffer_named(cache, "lengths").source = FilledBytes{bytes_of_word(256), 4};
    CHECK(checked_run_for(90, cache) <= 6);
  }
  CHECK(checked_run_for(90, tuned_case(TunedKernel::Int4, {16, 8}, 1)) <= 6);
  CHECK(checked_run_for(90, tuned_case(TunedKernel::Nvfp4, {16, 64}, 1)) <= 6);
}

}  // namespace
}  // namespace tile_verify
