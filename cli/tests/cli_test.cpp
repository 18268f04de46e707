// The program as a user runs it: exit codes, messages and the files that it leaves.
#include "cli.hpp"

using namespace tile_verify;

TEST_CASE_METHOD(Cli, "check prints the same at 1 and 2 threads, and names its backend and seed") {
  const Ran alone = run("check --backend host --cases 500 --seed 7 --threads 1");
  CHECK(alone.exit == 0);
  CHECK_THAT(alone.out, Contains("PASS  generated   500 cases of seed 7") && Contains("0 not run   [host]"));
  CHECK(alone.err.empty());
  CHECK(run("check --backend host --cases 500 --seed 7 --threads 2").out == alone.out);
}

TEST_CASE_METHOD(Cli, "compare accepts what expect wrote, and explains a changed value") {
  REQUIRE(run("expect case.json -o out.npy").exit == 0);
  CHECK(run("compare case.json out.npy").exit == 0);
  std::string npy = read("out.npy");
  npy.back() = 0x40;
  folder.write("wrong.npy", npy);
  const Ran wrong = run("compare case.json wrong.npy");
  CHECK(wrong.exit == 1);
  CHECK_THAT(wrong.out, Contains("out[b=1, s=39, d=63]") && Contains("got 0x4000"));
  CHECK(run("draw case.json wrong.npy -o page.html").exit == 0);
  CHECK_THAT(read("page.html"), Contains("s=39"));

  edit_case("other.json", "[\"d\", 64]]", "[\"d\", 32]]");
  const Ran misshapen = run("compare other.json out.npy");
  CHECK(misshapen.exit == 2);
  CHECK_THAT(misshapen.err, Contains("out.npy") && Contains("(2, 40, 64)") && Contains("(2, 40, 32)"));
}

TEST_CASE_METHOD(Cli, "walk and explain say who visits a cell, and where it reads") {
  CHECK_THAT(run("walk case.json").out, Contains("cube (0, 0, 0) plane 0 unit 0  [0, 0, 0] [0, 24, 0]\n"));
  CHECK_THAT(run("walk case.json --json").out, Contains(R"({"grid": [2, 1, 1], "block": [32, 4])"));
  CHECK_THAT(run("explain case.json --at 1,16,3").out, Contains("page 3") && Contains("3,075"));
  CHECK(run("explain case.json --at 'b=1, s=16, d=3'").out == run("explain case.json --at 1,16,3").out);
}

TEST_CASE_METHOD(Cli, "written cases check as files, split among shards") {
  REQUIRE(run("gen --cases 5 --seed 3 --out 'my cases'").exit == 0);
  CHECK_THAT(run("check 'my cases'/* --backend host --shard 0/2").out,
             Contains("00004.json") && Contains("3 passed, 0 failed"));
  CHECK_THAT(run("check 'my cases'/* --backend host --shard 1/2").out,
             Contains("00003.json") && Contains("2 passed, 0 failed"));
}

TEST_CASE_METHOD(Cli, "a refused file is named, leaves no output, and does not stop the others") {
  edit_case("bad.json", "5120", "5119");
  const Ran refused = run("expect bad.json -o out.npy");
  CHECK(refused.exit == 2);
  CHECK_THAT(refused.err, Contains("bad.json") && Contains("operand: BufferTooSmall"));
  CHECK_FALSE(exists("out.npy"));

  const Ran both = run("check bad.json case.json --backend host --junit r.xml");
  CHECK(both.exit == 2);
  CHECK_THAT(both.out, Contains("1 passed, 0 failed, 1 refused"));
  CHECK_THAT(read("r.xml"), Contains(R"(tests="2" failures="0" errors="1")"));
}

TEST_CASE_METHOD(Cli, "bad usage exits 2 and names the cause") {
  const auto [arguments, cause] =
      GENERATE(table<std::string, std::string>({{"", "subcommand"},
                                                {"chek", "chek"},
                                                {"check --cases -1", "--cases: '-1'"},
                                                {"check --seed 1e3", "--seed"},
                                                {"check --shard 2/2", "from 0 to 1"},
                                                {"check --time nan", "--time"},
                                                {"check --backend gpu", "gpu"},
                                                {"check missing.json", "missing.json"},
                                                {"check --json no/such/r.json", "no/such/r.json"},
                                                {"check case.json --json case.json", "is an input"},
                                                {"check case.json --json r --junit ./r", "both name r"},
                                                {"check case.json --junit ''", "--junit: the name is empty"},
                                                {"walk model.gguf", "this is a model"},
                                                {"gen model.gguf --out cases", "this is a model"},
                                                {"explain case.json --at 0,40,0", "from 0 to 39"},
                                                {"explain case.json --at 0,1", "3 axes"},
                                                {"expect case.json -o case.json", "is an input"}}));
  const Ran ran = run(arguments);
  CAPTURE(arguments);
  CHECK(ran.exit == 2);
  CHECK_THAT(ran.err, Contains(cause));
}

TEST_CASE_METHOD(Cli, "a pipe, or a consumer where a case is needed, is refused as what it is") {
  CHECK_THAT(run("check /dev/stdin", "cat case.json |").err, Contains("not a pipe"));
  CHECK(run("walk /dev/stdin", "cat case.json |").exit == 0);
  folder.write("matvec.json", testing::read_text(testing::source_path("examples/consumers/matvec_int4.json")));
  CHECK_THAT(run("walk matvec.json").err, Contains("this is a consumer"));
}

TEST_CASE_METHOD(Cli, "a consumer's expected output never replaces one of its buffers") {
  folder.write("matvec.json", testing::read_text(testing::source_path("examples/consumers/matvec_int4.json")));
  REQUIRE(run("gen matvec.json --cases 1 --out .").exit == 0);
  const std::string x = read("matvec-seed1-00000.x.npy");
  CHECK(run("expect matvec-seed1-00000.json -o matvec-seed1-00000.x.npy").exit == 2);
  CHECK(read("matvec-seed1-00000.x.npy") == x);
  CHECK(run("expect matvec-seed1-00000.json -o y.npy").exit == 0);
}

TEST_CASE_METHOD(Cli, "an output never replaces a file that its case reads") {
  REQUIRE(run("expect case.json -o pool.npy").exit == 0);
  const std::string pool = read("pool.npy");
  edit_case("case.json", R"("random": 7, "bytes": 5120)", R"("file": "pool.npy")");
  CHECK_THAT(run("expect case.json -o pool.npy").err, Contains("pool.npy is an input"));
  CHECK_THAT(run("draw case.json -o pool.npy").err, Contains("pool.npy is an input"));
  CHECK(read("pool.npy") == pool);
}

TEST_CASE_METHOD(Cli, "no case, or a case that was not run, is no verdict") {
  CHECK(run("check --cases 0").exit == 3);
  folder.write(
      "cleared.json",
      R"({"version": 1, "space": [["n", 4]], "buffers": {"x": {"hex": "01020304"}}, "output": {"initial": "zero"},
                               "operand": {"buffer": "x", "type": "u8", "dims": [["n", 4, 1]]}})");
  const Ran cleared = run("check cleared.json case.json --backend host");
  CHECK(cleared.exit == 3);
  CHECK_THAT(cleared.out, Contains("not run") && Contains("initial"));
  const Ran no_gpu = run("check case.json --backend cuda", "CUDA_VISIBLE_DEVICES=");
  CHECK(no_gpu.exit == 3);
  CHECK_THAT(no_gpu.err, Contains("cuda"));
}

TEST_CASE_METHOD(Cli, "Ctrl-C still writes the reports, and is no pass") {
  const Ran ran =
      run("check --backend host --cases 1000000000 --json r.json --junit r.xml", "timeout --preserve-status -s INT 2");
  CHECK(ran.exit == 3);
  CHECK_THAT(read("r.json"), Contains(R"("interrupted": true)"));
  CHECK_THAT(read("r.xml"), Contains("<error message=\"interrupted"));
}

TEST_CASE_METHOD(Cli, "a pool of 1 TiB is checked in under 200 MiB") {
  edit_case("case.json", "5120", "1099511627776");
  edit_case("case.json", "[\"b\", 5, 1024]", "[\"b\", 1073741824, 1024]");
  CHECK(run("check case.json --backend host --threads 1", "ulimit -v 204800 &&").exit == 0);
}

TEST_CASE_METHOD(Cli, "faults that were recorded are allowed and counted, and an entry that matches nothing is named") {
  folder.write("over.ptx", R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry over(.param .u64 in, .param .u64 out) {
  .reg .b32 %r<3>; .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [in]; ld.param.u64 %rd2, [out];
  ld.global.u32 %r1, [%rd1];
  ld.global.u32 %r2, [%rd1+4];
  st.global.u32 [%rd2], %r1;
  ret;
})");
  const std::string family = R"({"version": 1, "space": [["i", 1]], "buffers": {"in": {"role": "data"}},
      "operand": {"format": "f32", "buffer": "in"}, "kernel": {"ptx": "over.ptx", "entry": "over", "args": ["in", "output"]})";
  folder.write("over.json", family + "}");
  const std::string check = "check over.json --backend ptx --cases 7";
  const Ran recorded = run(check + " --write-allow allow.json");
  CHECK(recorded.exit == 1);
  CHECK_THAT(recorded.out, Contains("allow.json has 1 entry, 1 new"));
  CHECK_THAT(recorded.err, Contains("saved for now as failures/"));
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path() / "failures"), {}) == 1);
  const Ran allowed = run(check + " --allow allow.json --json r.json");
  CHECK(allowed.exit == 0);
  CHECK_THAT(allowed.out, Contains("ALLOWED  discarded") && Contains("in over at over.ptx:8   7 times"));
  CHECK_THAT(read("r.json"), Contains(R"("faults": 7)"));

  const std::string elsewhere = R"("allow": [{"kind": "discarded stray read", "source": "over.ptx:7", "reason": "r"}])";
  folder.write("other.json", "{" + elsewhere + "}");
  const Ran unused = run(check + " --allow other.json");
  CHECK(unused.exit == 1);
  CHECK_THAT(unused.out, Contains("UNUSED  discarded stray read at over.ptx:7") && Contains("--allow=other.json"));
  folder.write("over.json",
               family + R"(, "contract": {"allow": [{"kind": "discarded stray read", "reason": "padded"}]}})");
  CHECK_THAT(run(check).out, Contains("PASS") && Contains("7 times   padded"));
  CHECK(run(check + " --write-allow case.json").exit == 2);
}

TEST_CASE_METHOD(Cli, "init starts each subject, whose cases go through gen, expect and compare") {
  const std::string name =
      GENERATE("prefill", "merge", "routed_matmul", "q8_1 --writer", "nvfp4 --writer", "E4M3 --writer");
  CAPTURE(name);
  REQUIRE(run("init " + name + " --kernel mine.cu --entry mine").exit == 0);
  CHECK_THAT(read("mine.json"), Contains(R"("source": "mine.cu", "entry": "mine",)"));
  CHECK_THAT(run("expect mine.json -o out.npy").err, Contains("one case is needed"));
  REQUIRE(run("gen mine.json --cases 1 --out .").exit == 0);
  REQUIRE(run("expect mine-seed1-00000.json -o out.npy").exit == 0);
  CHECK(run("compare mine-seed1-00000.json out.npy").exit == 0);
  CHECK_THAT(run("init q4_k --writer").err, Contains("no starter for a kernel that writes q4_k"));
}
