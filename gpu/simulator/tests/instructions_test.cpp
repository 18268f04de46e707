#include "snippets/snippet.hpp"

#include <fmt/format.h>
#include <catch2/catch.hpp>
#include <tile_verify/launch_ptx.hpp>

namespace tile_verify::ptx::snippets {
namespace {

// Empty if the executor agrees with the reference on every row.
std::string first_difference(const Snippet& snippet) {
  const std::vector<Row> rows = snippet.rows();
  std::vector<std::uint64_t> expected(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) expected[i] = snippet.expected(rows[i]);
  // Whole warps and part warps take different loops.
  for (const std::uint32_t block : {32U, 16U}) {
    if (block < 32 && snippet.needs_whole_warps) continue;
    std::vector<std::uint64_t> got(rows.size());
    const PtxResult result =
        launch_ptx(snippet.module(), "snippet", {{static_cast<std::uint32_t>(rows.size() / block)}, {block}},
                   {ptx_input(rows), ptx_output(got)});
    if (!result.faults.empty()) return result.faults[0].detail;
    if (snippet.is_approximate && result.notes.empty()) return "no note says that it is approximate";
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (snippet.same(got[i], expected[i])) continue;
      return fmt::format("a={:#x} b={:#x} c={:#x} gives {:#x}, not {:#x}", rows[i].a, rows[i].b, rows[i].c, got[i],
                         expected[i]);
    }
  }
  return {};
}

void check_all(const Snippets& snippets) {
  REQUIRE_FALSE(snippets.empty());
  for (const Snippet& snippet : snippets) {
    const std::string difference = first_difference(snippet);
    INFO(snippet.body << "  " << difference);
    CHECK(difference.empty());
  }
}

TEST_CASE("integer instructions agree with 128-bit arithmetic") { check_all(integer_snippets()); }
TEST_CASE("bit instructions and atomics agree with their definitions") { check_all(bit_snippets()); }
TEST_CASE("video instructions agree with their definitions") { check_all(video_snippets()); }
TEST_CASE("float instructions agree with the CPU and with CUDA's host code") { check_all(float_snippets()); }
TEST_CASE("conversions agree with C++ and with CUDA's host code") { check_all(conversion_snippets()); }
TEST_CASE("warp instructions agree with their definitions") { check_all(warp_snippets()); }

}  // namespace
}  // namespace tile_verify::ptx::snippets
