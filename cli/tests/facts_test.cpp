// What a report and a picture say of what a kernel read, for each kind of subject.
#include "cli.hpp"

namespace tile_verify {
namespace {

struct CliWithDefect : Cli {
  // The report on an example whose kernel has one piece of text replaced.
  std::string report_on(const std::string& example, const std::string& right, const std::string& wrong) const {
    const std::string name = std::filesystem::path(example).filename();
    copy_example(example + ".json", "family.json");
    std::string kernel = read_file(testing::source_path("examples/" + example + ".cu"));
    REQUIRE_THAT(kernel, Contains(right));
    folder.write(name + ".cu", kernel.replace(kernel.find(right), right.size(), wrong));
    const Ran ran = run("check family.json --backend ptx --cases 100");
    CHECK(ran.exit == 1);
    return ran.out;
  }

  std::string picture() const {
    CHECK(run("draw failures/*.json -o page.html").exit == 0);
    return read("page.html");
  }
};

TEST_CASE_METHOD(CliWithDefect, "a sum's report and picture show what is missing and what is repeated") {
  CHECK_THAT(report_on("attention/prefill", "const int column = token / kPage;", "const int column = 0;"),
             Contains("missing   v at b=0; s=8") && Contains("repeated  v at b=0; s=0") && Contains("table[0, 0] ="));
  CHECK_THAT(picture(),
             Contains(": expected, and not read</title>") && Contains(": read more often than the others</title>"));
}

TEST_CASE_METHOD(CliWithDefect, "a report quotes the line that made a wrong address, or that turned a thread away") {
  CHECK_THAT(report_on("families/scatter_by_slot", "blockIdx.x * key_stride;", "blockIdx.x * cache.head_size;"),
             Contains("  index     scatter_by_slot.cu:22   const uint16_t* row"));
  CHECK_THAT(report_on("families/scatter_by_slot", "slot < 0", "slot <= 0"),
             Contains("  guard     scatter_by_slot.cu:20   if (slot <= 0)"));
  CHECK_THAT(report_on("families/dequant_q4_k", "index >= num_blocks", "index > num_blocks"),
             Contains("  guard     dequant_q4_k.cu:27"));
  CHECK_THAT(report_on("attention/split_kv", "(length + gridDim.z - 1) /", "length /"),
             Contains("  guard     split_kv.cu:15"));
  CHECK_THAT(report_on("attention/split_kv", "row * splits * kPart;", "row * splits * kHead;"),
             Contains("  index     split_kv.cu:42") && Contains("  index     split_kv.cu:34"));
  CHECK_THAT(report_on("families/write_kv_cache", "* width * page_size;", "* width;"),
             Contains("the nearest that was, key_cache byte") && Contains("  index     write_kv_cache.cu:22"));
}

TEST_CASE_METHOD(CliWithDefect, "a race between blocks is shown with the lines of the lock that let it happen") {
  CHECK_THAT(
      report_on("matmul/split_k_lock", "gridDim.x + blockIdx.x];", "gridDim.x + blockIdx.z % gridDim.x];"),
      Contains("race") && Contains("split_k_lock.cu:14   int* lock") && Contains("  sync      split_k_lock.cu:16"));
}

TEST_CASE_METHOD(CliWithDefect, "a wrong log-sum-exp is followed like any other output") {
  CHECK_THAT(report_on("attention/prefill", "top + __logf(sum)", "top"),
             Contains("\n  lse[") && Contains("  path      prefill.cu:44"));
}

TEST_CASE_METHOD(CliWithDefect, "the summary says what the record shows, where a guess would say less or otherwise") {
  CHECK_THAT(report_on("families/dequant_q4_k", "super.y * six", "super.x * six"),
             Contains("likely    the bias's scale at weights byte 2 did not go into the value"));
  CHECK_THAT(report_on("families/dequant_awq", "word >> 4 * i & 0x000F000F", "word >> 4 * (3 - i) & 0x000F000F"),
             Contains("and other bits of that load took its place"));
  CHECK_THAT(report_on("attention/split_kv", "token < end;", "token < end - 1;"),
             Contains("likely    v at b=0; s=0; h=0; d=0 did not go into the value"));
}

TEST_CASE_METHOD(CliWithDefect, "a term that was loaded is not blamed on its load") {
  CHECK_THAT(report_on("attention/split_kv", "top + logf(sum);", "__half2float(__float2half(top + logf(sum)));"),
             Contains("a choice that depends on cvt.rn.f16.f32("));
  CHECK_THAT(report_on("attention/split_kv", "i < splits && top", "i < 1 && top"),
             Contains("was last seen at split_kv.cu:35") && Contains(", though it was loaded"));
  CHECK_THAT(report_on("matmul/split_k_lock", "column] += sum;", "column] = sum;"),
             Contains("was last seen at split_k_lock.cu:20"));
}

TEST_CASE_METHOD(CliWithDefect, "a shuffle that lacks lanes is shown with the branch that took them away") {
  CHECK_THAT(report_on("quantizers/mxfp4_quantize", "int step = 16;", "int step = x[threadIdx.x] > 0 ? 16 : 0;"),
             Contains("  parted    mxfp4_quantize.cu:"));
}

TEST_CASE_METHOD(CliWithDefect, "what is inferred from an output is not stated as what the kernel did") {
  CHECK_THAT(report_on("families/gather_fp8", "*k_scale;", "__bfloat162float(__float2bfloat16(*k_scale));"),
             Contains("likely    the result is as if each step was rounded"));
  CHECK_THAT(report_on("attention/merge_states", "wb * b[at]", "wb * b[threadIdx.x]"),
             Contains("  ->  parts byte 256 at") && !Contains("\n  extra") &&
                 Contains("v was read from the wrong place at merge_states.cu:16; the result is about as if"));
}

TEST_CASE_METHOD(CliWithDefect, "an extra term is shown with the bound that let it in") {
  CHECK_THAT(report_on("attention/split_kv", "token < end;", "token <= end;"), Contains("split_kv.cu:23   for ("));
}

TEST_CASE_METHOD(CliWithDefect, "a routed matmul's report names the weight that was read") {
  CHECK_THAT(report_on("matmul/routed", "weights[choice];", "weights[0];"), Contains("missing   weights at"));
}

TEST_CASE_METHOD(CliWithDefect, "a quantizer's report names the values that its scale left out") {
  CHECK_THAT(report_on("quantizers/mxfp4_quantize", "int step = 16;", "int step = 8;"),
             Contains("missing   the input at"));
  CHECK_THAT(picture(), Contains(": expected, and not read</title>"));
}

TEST_CASE_METHOD(CliWithDefect, "a code of four bits is followed apart from its neighbour") {
  CHECK_THAT(report_on("quantizers/mxfp4_quantize", "__shfl_xor_sync(~0u, top", "__shfl_down_sync(~0u, top"),
             Contains("missing   the input at r=0; k=0\n"));
}

TEST_CASE_METHOD(CliWithDefect, "a read's picture shows the bytes that took the place of the right ones") {
  CHECK_THAT(report_on("families/gather_fp8", "(slot + column);", "(slot);"), Contains("\n  read  "));
  CHECK_THAT(picture(), Contains(": read, and not expected</title>") && Contains("Cells: "));
  std::filesystem::remove(folder / "gather_fp8.cu");
  CHECK_THAT(picture(), Contains("Cells: ") && !Contains("On the simulator"));
}

}  // namespace
}  // namespace tile_verify
