// The files that are checked are the ones that the user means, and a slip in one gets a hint.
#include "cli.hpp"

#include "support/text.hpp"

namespace tile_verify {
namespace {

struct CliWithTriton : Cli {
  CliWithTriton() {
    copy_example("triton/paged_gather.ptx", "paged_gather.ptx");
    copy_example("triton/paged_gather.json", "case.json");
  }
};

TEST_CASE_METHOD(Cli, "a linked kernel is compiled beside the link, and a saved case names the link") {
  folder.write("theirs/k.cu", "#include \"value.h\"\n__global__ void k(float* out) { *out = VALUE; }\n");
  folder.write("theirs/value.h", "#define VALUE 2\n");
  folder.write("ours/value.h", "#define VALUE 1\n");
  std::filesystem::create_symlink("../theirs/k.cu", folder / "ours/k.cu");
  folder.write("k.json", R"({"version": 1, "space": [["n", 1]], "buffers": {"x": {"type": "f32", "values": [1]}},
    "operand": {"format": "f32", "buffer": "x"}, "kernel": {"source": "ours/k.cu", "entry": "k", "args": ["output"]}})");
  CHECK(run("check k.json --backend ptx", "XDG_CACHE_HOME=$PWD").exit == 0);
  REQUIRE(run("gen k.json --out saved").exit == 0);
  CHECK_THAT(read("saved/k-seed1-00000.json"), Contains("../ours/k.cu"));
  CHECK_THAT(run("init q4_0 --kernel ours/k.cu -o -").out, Contains("\"ours/k.cu\""));
}

TEST_CASE_METHOD(Cli, "every part of a split model is checked, once, and a missing part is no pass") {
  const auto fixture = [](const char* name) {
    return read_file(testing::source_path("oracle/files/tests/data") / name);
  };
  folder.write("m-00001-of-00002.gguf", fixture("small.gguf"));
  const Ran missing = run("check m-00001-of-00002.gguf");
  CHECK(missing.exit == 2);
  CHECK_THAT(missing.err, Contains("m-00002-of-00002.gguf"));
  folder.write("m-00002-of-00002.gguf", fixture("small.gguf"));
  CHECK_THAT(run("check m-00001-of-00002.gguf").out, Contains("m-00002-of-00002.gguf:norm") && Contains("\n4 passed"));
  CHECK_THAT(run("check m-*.gguf").out, Contains("\n4 passed"));
}

TEST_CASE_METHOD(Cli, "a safetensors model is checked as a GGUF one is") {
  const std::string model = shell_word(testing::source_path("oracle/formats/tests/data/planar.safetensors").string());
  const Ran ran = run("check " + model);
  CHECK(ran.exit == 0);
  CHECK_THAT(ran.out, Contains("PASS") && Contains("type I32 is not known"));
}

TEST_CASE_METHOD(Cli, "each command warns of a file that is read as another type") {
  REQUIRE(run("expect case.json -o bits.npy").exit == 0);
  folder.write("c.json", R"({"version": 1, "space": [["n", 4]], "buffers": {"x": {"file": "bits.npy"}},
                             "operand": {"format": "f32", "buffer": "x"}})");
  for (const char* command :
       {"check c.json", "expect c.json -o y.npy", "compare c.json y.npy", "explain c.json --at 0"}) {
    const Ran ran = run(command);
    CHECK(ran.exit == 0);
    CHECK_THAT(ran.err, Contains("warning") && Contains("holds u16") && Contains("as f32"));
  }
}

TEST_CASE_METHOD(CliWithTriton, "a forgotten convention or shared gets a hint, and too little shared memory fails") {
  edit_case("a.json", R"("convention": "triton",)", "");
  const Ran no_convention = run("check a.json");
  CHECK(no_convention.exit == 2);
  CHECK_THAT(no_convention.err, Contains(R"(add "convention": "triton")"));
  edit_case("b.json", R"("shared": 4096,)", "");
  const Ran no_shared = run("check b.json");
  CHECK(no_shared.exit == 3);
  CHECK_THAT(no_shared.out, Contains(R"(give "shared")"));
  edit_case("c.json", R"("shared": 4096,)", R"("shared": 16,)");
  CHECK(run("check c.json").exit == 1);
}

TEST_CASE_METHOD(CliWithTriton, "init takes the entry, the block and the parameters from PTX") {
  folder.write("k.ptx", replace_all(read("paged_gather.ptx"), ".reqntid 128", ".reqntid 64"));
  REQUIRE(run("init vllm_nhd --kernel k.ptx").exit == 0);
  CHECK_THAT(read("k.json"), Contains(R"("entry": "paged_gather")") && Contains(R"("block": [64])") &&
                                 Contains(R"({"f32": 0},  // Fill)") && Contains(R"("shared": 0)"));
  CHECK(run("check k.json --cases 1").exit != 2);
  CHECK_THAT(run("init vllm_nhd --kernel k.ptx --entry gather -o -").err, Contains("paged_gather"));
}

TEST_CASE_METHOD(Cli, "a file can hold an fp8 kernel to full sums, and its saved failure still does") {
  copy_example("matmul/fp8_mma.cu", "fp8_mma.cu");
  copy_example("matmul/fp8_mma.json", "case.json");
  edit_case("strict.json", R"("kernel")", R"("precision": {"fp8_tensor_cores": false}, "kernel")");
  CHECK(run("check strict.json --cases 100").exit == 1);
  CHECK(run("check failures/*.json").exit == 1);
}

TEST_CASE_METHOD(Cli, "running out of memory names the case and its size") {
  folder.write("big.json",
               R"({"version": 1, "space": [["n", 1000000000]], "buffers": {"x": {"random": 1, "bytes": 1000000000}},
                               "operand": {"layout": "row_major", "buffer": "x", "type": "u8"}})");
  for (const char* command : {"check big.json --backend host", "expect big.json -o x.npy"}) {
    const Ran ran = run(command, "ulimit -v 1000000 &&");
    CHECK(ran.exit == 3);
    CHECK_THAT(ran.out + ran.err, Contains("big.json") && Contains("memory") && Contains("1,000,000,000 cells"));
  }
}

}  // namespace
}  // namespace tile_verify
