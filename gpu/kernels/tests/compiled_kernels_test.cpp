// What the compiler made of the tuned kernels, which is as close to their speed as a machine without a GPU gets.

#include "kernels/built_in_launch.hpp"
#include "support/files.hpp"

#include <catch2/catch.hpp>

#include <set>
#include <sstream>

using namespace tile_verify;

namespace {

using Opcodes = std::multiset<std::string>;

Opcodes opcodes_of(const std::string& kernel, std::string_view prefix) {
  Opcodes opcodes;
  std::istringstream words{std::string(built_in_ptx("tile_verify_" + kernel, kernel == "bulk_64" ? 90 : 80))};
  for (std::string word; words >> word;)
    if (word.starts_with(prefix)) opcodes.insert(word);
  return opcodes;
}

std::string tuned_kernel() { return GENERATE("paged_fp8", "paged_fp8_unpinned", "int4", "nvfp4"); }

}  // namespace

TEST_CASE("every entry has a module of its own, with source lines") {
  for (std::string_view entry : built_in_entries()) {
    const std::string_view ptx = built_in_ptx(entry, 90);
    CAPTURE(entry);
    CHECK(ptx.find(".entry " + std::string(entry) + "(") != std::string_view::npos);
    CHECK(ptx.find(".entry ") == ptx.rfind(".entry "));
    CHECK(ptx.find(".loc\t") != std::string_view::npos);
    CHECK(std::string_view(ptx.data(), ptx.size() + 1).back() == '\0');
  }
}

TEST_CASE("a tuned kernel has no spills, no local memory and no plan left in memory") {
  const std::string kernel = tuned_kernel();
  const std::string arch = GENERATE("sm_80", "sm_90");
  const std::string report = testing::read_text(testing::build_path("gpu/kernels/" + kernel + "." + arch + ".txt"));
  CHECK_THAT(report, Catch::Contains("for '" + arch + "'"));
  CHECK_THAT(report, Catch::Contains(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"));
  CHECK_THAT(report, Catch::Contains(" 0 bytes gmem"));
}

TEST_CASE("a tuned kernel has no integer division and no call") {
  const std::string kernel = tuned_kernel();
  CAPTURE(kernel);
  for (const char* opcode : {"div.u", "div.s", "rem.", "call"}) CHECK(opcodes_of(kernel, opcode).empty());
  CHECK_FALSE(opcodes_of("read_32", "div.u").empty());
}

TEST_CASE("a tuned kernel loads its codes, and stores its values, 16 bytes at a time") {
  const std::string kernel = tuned_kernel();
  CAPTURE(kernel);
  const std::size_t loads = opcodes_of(kernel, "ld.global.nc.v4.u32").size();  // The compiler may unroll.
  CHECK(loads >= 1);
  CHECK(opcodes_of(kernel, "st.global.v4.").size() == 4 * loads);  // Of fp8: two, and two for a masked line.
  CHECK(opcodes_of(kernel, "st.global.v2.").empty());
  CHECK(opcodes_of(kernel, "st.global.u16").empty());
}

TEST_CASE("a card that converts e4m3 gets a module that does") {
  const std::string entry = GENERATE("tile_verify_paged_fp8", "tile_verify_paged_fp8_unpinned", "tile_verify_nvfp4");
  CHECK_THAT(std::string(built_in_ptx(entry, 89)), Catch::Contains(".target sm_80") && !Catch::Contains("e4m3x2"));
  CHECK_THAT(std::string(built_in_ptx(entry, 100)), Catch::Contains(".target sm_90") && Catch::Contains("e4m3x2"));
}

TEST_CASE("no kernel leaves a float step for ptxas to fuse, and the staged ones use cp.async") {
  for (std::string_view entry : built_in_entries()) {
    const std::string kernel(entry.substr(std::string_view("tile_verify_").size()));
    CAPTURE(kernel);
    for (const char* opcode : {"fma.", "mul.f32", "add.f32", "sub.f32"}) CHECK(opcodes_of(kernel, opcode).empty());
    CHECK(opcodes_of(kernel, "cp.async.cg").empty() != kernel.starts_with("staged"));
    CHECK(opcodes_of(kernel, "cp.async.bulk").empty() != kernel.starts_with("bulk"));
  }
}
