// Nothing is lost: not the user's files, not a report, and not a failure.
#include "cli.hpp"

#include <algorithm>

namespace tile_verify {
namespace {

// wrong.json fails at once, since its kernel writes nothing. endless.json keeps one core busy for many seconds.
struct CliWithKernels : Cli {
  CliWithKernels() {
    const std::string header = ".version 8.0\n.target sm_80\n.address_size 64\n";
    folder.write("idle.ptx", header + ".entry k(.param .u64 out) { ret; }\n");
    folder.write(
        "spin.ptx",
        header + ".entry k(.param .u64 out) { .reg .u64 n; mov.u64 n, 0; again: add.u64 n, n, 1; bra again; }\n");
    constexpr std::string_view kCase =
        R"({{"version": 1, "space": [["n", {}]], "buffers": {{"x": {{"random": 1, "bytes": 99999999}}}},
      "operand": {{"format": "f32", "buffer": "x"}}, "kernel": {{"ptx": "{}", "entry": "k", "args": ["output"]}}}})";
    folder.write("wrong.json", fmt::format(kCase, 4, "idle.ptx"));
    folder.write("endless.json", fmt::format(kCase, 5000000, "spin.ptx"));
  }

  bool has_temporary_files() const {
    return std::ranges::any_of(std::filesystem::directory_iterator(folder.path()),
                               [](const auto& entry) { return entry.path().extension() == ".tmp"; });
  }
};

TEST_CASE_METHOD(CliWithKernels,
                 "no output replaces a case, a family, a kernel or a model, even one that is not read") {
  copy_example("families/gather_fp8.json", "family.json");
  copy_example("consumers/matvec_int4.json", "consumer");
  folder.write("typo.json", R"({"space": [,)");
  folder.write("kernel.txt", "__global__ void k() {}");
  folder.write("weights.bin", "GGUF....");
  std::filesystem::create_symlink("idle.ptx", folder / "link");
  for (const char* name : {"family.json", "consumer", "typo.json", "kernel.txt", "weights.bin", "link"}) {
    const std::string before = read(name);
    for (const char* command :
         {"check case.json --json", "check --junit", "expect case.json -o", "draw case.json -o"}) {
      CAPTURE(name, command);
      CHECK(run(fmt::format("{} {}", command, name)).exit == 2);
      CHECK(read(name) == before);
    }
  }
}

TEST_CASE_METHOD(CliWithKernels, "each output replaces an older one, though that quotes a case") {
  folder.write("\"space\" __global__.json", read("wrong.json"));
  folder.write("r.json", "something old");
  for (int time = 0; time < 2; ++time) {
    CHECK(run("check *global*.json --json r.json --junit r.xml").exit == 1);
    CHECK(run("expect case.json -o out.npy").exit == 0);
    CHECK(run("draw case.json -o page.html").exit == 0);
  }
}

TEST_CASE_METHOD(Cli, "a stream is written in place, and - is standard output") {
  folder.write("log", "before\n");
  CHECK(shell("$T check case.json --json /dev/stdout >>log; $T check case.json --junit log >>log") == 0);
  CHECK_THAT(read("log"), Catch::StartsWith("before\nPASS") && Contains("\"runs\"") && Contains("<testsuite "));
  const Ran piped = run("check case.json --json -");
  CHECK_THAT(piped.out, Catch::StartsWith("{") && !Contains("PASS  "));
  CHECK_THAT(piped.err, Contains("PASS  case.json"));
  CHECK_THAT(run("expect case.json -o -").out, Catch::StartsWith("\x93NUMPY"));
  CHECK_THAT(run("init q4_0 -o -").out, Contains(R"("source": "kernel.cu")") && !Contains("wrote"));
  CHECK_FALSE(exists("-"));
}

TEST_CASE_METHOD(CliWithKernels, "each report is tried, and a failure outranks what cannot be written") {
  CHECK(run("check wrong.json --junit /dev/full --json a.json").exit == 1);
  CHECK_THAT(read("a.json"), Contains(R"("status": "failed")"));
  CHECK(run("check case.json --junit /dev/full --json b.json").exit == 2);
  CHECK(exists("b.json"));
  CHECK(shell("$T check wrong.json --json c.json >/dev/full") == 1);
  CHECK(shell("$T check case.json --json d.json >/dev/full") == 2);
  CHECK((exists("c.json") && exists("d.json")));
}

TEST_CASE_METHOD(CliWithKernels, "threads that cannot start are no verdict") {
  const std::string little_room = "ulimit -v 2000000 && OMP_STACKSIZE=8M";
  const Ran ran = run("check --threads 1024 --json r.json", little_room);
  CHECK(ran.exit == 3);
  CHECK_THAT(ran.err, Contains("--threads"));
  CHECK_THAT(read("r.json"), Contains(R"("status": "no verdict")"));
  CHECK(run("expect endless.json -o x.npy", little_room + " OMP_NUM_THREADS=1024").exit == 3);
  CHECK_FALSE(has_temporary_files());
}

TEST_CASE_METHOD(CliWithKernels, "a signal ends a long case, keeps an earlier failure, and leaves no temporary file") {
  const std::string signal = GENERATE("TERM", "HUP");
  // The signal waits for the first line. Had it been ignored, the second file would have failed by its step limit.
  CHECK(shell("$T check wrong.json endless.json --json r.json >log & until grep -q FAIL log; do sleep 0.1; done; "
              "sleep 0.3; kill -" +
              signal + " $!; wait $!") == 1);
  CHECK_THAT(read("r.json"), Contains("wrong values") && Contains(R"("interrupted": true)") && !Contains("step limit"));
  CHECK_FALSE(has_temporary_files());
}

TEST_CASE_METHOD(CliWithKernels, "a signal during a long step of shrinking still gives a failure that replays") {
  // It writes nothing at the size that is drawn, and hangs at any other.
  folder.write("k.ptx", R"(.version 8.0
    .target sm_80
    .address_size 64
    .entry k(.param .u32 n) { .reg .b32 r; .reg .pred p; ld.param.u32 r, [n]; setp.ne.u32 p, r, 0;
      again: add.u32 r, r, 1; @p bra again; })");
  folder.write("family.json",
               R"({"version": 1, "variables": {"n": {"min": 200000, "max": 400000}}, "space": [["n", "n"]],
    "buffers": {"x": {"random": 1, "bytes": 1600000}}, "operand": {"format": "f32", "buffer": "x"},
    "kernel": {"ptx": "k.ptx", "entry": "k", "args": [{"i32": "n == 200000"}]}})");
  CHECK(shell("$T check family.json --seed 3 --cases 1 --json r.json >log 2>&1 & "
              "until grep -q 'shrinking\\|FAIL' log; do sleep 0.1; done; sleep 0.3; kill $!; wait $!") == 1);
  CHECK_THAT(read("r.json"), Contains("wrong values") && Contains(R"("interrupted": true)"));
  CHECK_THAT(run("check failures/*.json").out, Contains("wrong values"));
}

TEST_CASE_METHOD(CliWithKernels, "a closed pipe, or a limit on a file's size, leaves no temporary file") {
  shell(
      "(until [ -e closed ]; do sleep 0.1; done; $T check case.json case.json --json r.json) | (exec <&-; touch "
      "closed)");
  CHECK_THAT(read("r.json"), Contains(R"("interrupted": true)"));
  CHECK(run("expect case.json -o out.npy", "ulimit -f 1 &&").exit == 2);
  CHECK_FALSE(exists("out.npy"));
  CHECK_FALSE(has_temporary_files());
}

}  // namespace
}  // namespace tile_verify
