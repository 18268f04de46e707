// `tile-verify run` as a user runs it, on programs that nvcc compiled and linked with NVIDIA's own libraries.
#include <fmt/format.h>
#include <sys/wait.h>
#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "support/escape.hpp"
#include "support/files.hpp"

using namespace tile_verify;
using Catch::Contains;

namespace {

struct Ran {
  int exit = 0;
  std::string out;
  std::string err;
};

struct Runner {
  // The programs are on the PATH.
  Ran shell(const std::string& command) const {
    const int status =  // NOLINTNEXTLINE(bugprone-command-processor): a user runs it from a shell too.
        std::system(fmt::format("cd {} && PATH={}:{}:$PATH && {{ {}; }} >.out 2>.err",
                                shell_word(folder.path().string()), shell_word(PROGRAMS),
                                shell_word(testing::build_path("").string()), command)
                        .c_str());
    return {WEXITSTATUS(status), read(".out"), read(".err")};
  }
  Ran run(const std::string& arguments) const { return shell("tile-verify run " + arguments); }
  std::string read(const std::string& name) const { return testing::read_text(folder.path() / name); }

  testing::ScratchFolder folder;
};

struct Expectation {
  const char* command;
  int exit;
  const char* says;
};

void check_all(std::initializer_list<Expectation> expectations) {
  for (const auto& [command, exit, says] : expectations) {
    const Ran ran = Runner().run(command);
    INFO(command << "\n" << ran.out << ran.err);
    CHECK(ran.exit == exit);
    CHECK_THAT(ran.err, Contains(says));
    CHECK_THAT(ran.out, !Contains("does not hold"));
  }
}

}  // namespace

TEST_CASE("memory of every kind works, and its misuse is found") {
  check_all({{"scenarios symbols", 0, "1 launch of 1 kernel"},
             {"scenarios pitched_rows", 0, "PASS"},
             {"scenarios pitched_box", 0, "PASS"},
             {"scenarios host_memory", 0, "NOTE  cudaFree returned cudaErrorInvalidValue"},
             {"scenarios download_arrives_with_the_wait", 0, "PASS"},
             {"scenarios untouched_memory_is_free", 0, "PASS"},
             {"scenarios free_after_use", 0, "PASS"},
             {"scenarios free_during_use", 1, "race in cudaFreeAsync"},
             {"scenarios copy_past_the_end", 1, "stray write in cudaMemcpy"},
             {"scenarios host_pointer_in_a_kernel", 1, "stray write in count_from"},
             {"scenarios device_pointer_on_the_host", 1, "killed by signal 11"},
             {"scenarios across_two_mappings", 0, "PASS"},
             {"scenarios past_the_mappings", 1, "stray write in count_from"}});
}

TEST_CASE("streams and graphs order what CUDA says they do, and no more") {
  check_all({{"scenarios ordered_streams", 0, "10 launches of 2 kernels"},
             {"scenarios legacy_and_non_blocking_streams", 1, "raced     by count_from"},
             {"scenarios two_blocking_streams", 1, "race in doubled"},
             {"scenarios stream_after_a_destroyed_one", 1, "race in count_from"},
             {"scenarios default_streams_of_two_threads", 0, "PASS"},
             {"per_thread default_streams_of_two_threads", 1, "race in doubled"},
             {"scenarios many_threads", 0, "100 launches"},
             {"scenarios callback_sees_the_download", 0, "PASS"},
             {"scenarios joined_branches", 0, "6 launches"},
             {"scenarios racing_branches", 1, "race in doubled"},
             {"scenarios updated_and_broken_captures", 0, "1 launch of"}});
}

TEST_CASE("a launch is held to the card's limits") {
  check_all({{"scenarios shared_memory_with_opt_in", 0, "PASS"},
             {"scenarios shared_memory_without_opt_in", 1, "cudaFuncAttributeMaxDynamicSharedMemorySize"},
             {"scenarios cooperative_grid_too_large", 1, "refused launch in count_from"},
             {"scenarios failed_assertion", 1, "number > 0"},
             {"--step-limit 1000 scenarios long_kernel", 1, "step limit in count_for_long"},
             {"--gpu sm_90 scenarios tensor_maps", 3, "no kernel was launched"},
             {"--gpu sm_90 scenarios large_cluster", 1, "cudaFuncAttributeNonPortableClusterSizeAllowed"},
             {"scenarios stray_store", 1, "(31, 4) = 124"},
             {"scenarios driver_module", 0, "2 launches"}});
}

#ifdef HAVE_LIBRARIES
TEST_CASE("cuBLAS's products are checked like kernels, and NVRTC's PTX runs") {
  check_all({{"scenarios gemm_values", 0, "3 launches"},
             {"scenarios gemm_past_the_end", 1, "stray read in cublasGemmEx"},
             {"scenarios gemm_adds_unwritten", 1, "uninitialized read in cublasGemmEx"},
             {"scenarios other_cublas_call", 3, "cublasDscal is not implemented"},
             {"scenarios compiled_at_run_time", 0, "PASS"}});
}
#endif

TEST_CASE("what cannot be run is no verdict, and the report says what to do") {
  check_all({{"scenarios unimplemented_call", 3, "cudaMemcpyFromArray is not implemented"},
             {"scenarios managed_variable", 3, "__managed__"},
             {"--gpu sm_75 softmax_fixed", 3, "-gencode arch=compute_75,code=compute_75"},
             {"softmax_static", 3, "-cudart shared"},
             {"true", 3, "no kernel was launched"},
             {"false", 1, "the program exited with 1"}});
}

TEST_CASE("bad usage is refused before the program starts") {
  check_all({{"", 2, "run needs a program"},
             {"-- ./absent", 2, "./absent: there is no such program"},
             {"--gpus sm_80 true", 2, "--gpus"},
             {"--gpu sm_70 true", 2, "sm_80 (A100)"},
             {"--multiprocessors 0 true", 2, "--multiprocessors"},
             {"--allow absent.json true", 2, "absent.json"},
             {"--json absent/report.json true", 2, "absent/report.json"},
             {"--json x --junit ./x true", 2, "both name"}});
}

TEST_CASE_METHOD(Runner, "--gpu picks the card and the PTX that its driver would") {
  CHECK_THAT(run("scenarios describe_the_gpu").out,
             Catch::StartsWith(
                 "NVIDIA A100 (simulated, NOT A GPU): 8.0, 4 multiprocessors of 2048 threads, 163 KiB shared, 80 GiB\n"
                 "PTX 80\n"));
  CHECK_THAT(run("--gpu H100 --multiprocessors 132 scenarios describe_the_gpu").out,
             Contains("9.0, 132 multiprocessors") && Contains("PTX 90"));
  CHECK_THAT(run("--gpu sm_120 scenarios describe_the_gpu").out,
             Contains("99 KiB") && Contains("PTX 80"));  // Not sm_90a's.
}

TEST_CASE_METHOD(Runner, "the program's words and streams pass through untouched") {
  const Ran ran =
      shell(R"(echo given | tile-verify run -- sh -c 'cat; printf "<%s>" "$@"; echo said >&2' sh '' '[a,b]' -- --gpu)");
  CHECK(ran.out == "given\n<><[a,b]><--><--gpu>");
  CHECK_THAT(ran.err, Catch::StartsWith("said\nNO VERDICT"));
}

TEST_CASE_METHOD(Runner, "the example's race is reported with its lines, and its fix passes") {
  const Ran ran = run("softmax");
  CHECK(ran.exit == 1);
  CHECK_THAT(ran.err, Contains("race in softmax") && Contains("softmax.cu:12") && Contains("softmax.cu:14") &&
                          Contains("launched  in main (softmax.cu:36)"));
  CHECK(run("softmax_fixed").exit == 0);
}

TEST_CASE_METHOD(Runner, "each distinct fault is reported once, over all of a program's processes") {
  const Ran ran = run(
      "--json r.json --junit r.xml sh -c 'scenarios same_fault_again_and_another & scenarios fault_then_crash; wait'");
  CHECK(ran.exit == 1);
  CHECK(ran.out == "went on\n");
  const auto report = nlohmann::json::parse(read("r.json"));
  CHECK(report["status"] == "failed");
  CHECK(report["launches"] == 5);
  REQUIRE(report["faults"].size() == 2);
  const auto& stray = report["faults"][0];
  CHECK(stray["kernel"] == "count_from");
  CHECK(stray["count"] == 4);
  CHECK(stray["access"]["offset"] == 16);
  CHECK_THAT(stray["allocated_by"]["frames"][0], Catch::StartsWith("allocate (scenario.cuh:"));
  CHECK(report["faults"][1]["kind"] == "uninitialized read");
  CHECK_THAT(read("r.xml"), Contains(R"(tests="3" failures="3" errors="0")"));
}

TEST_CASE_METHOD(Runner, "recorded faults are allowed and counted, and others still fail") {
  CHECK(run("--write-allow allow.json scenarios same_fault_again_and_another").exit == 1);
  const Ran allowed = run("--allow allow.json scenarios same_fault_again_and_another");
  CHECK(allowed.exit == 0);
  CHECK_THAT(allowed.err, Contains("ALLOWED"));
  CHECK(run("--allow allow.json scenarios two_blocking_streams").exit == 1);
}

TEST_CASE_METHOD(Runner, "an interrupted run still reports") {
  const Ran ran =
      shell("tile-verify run sh -c 'scenarios two_blocking_streams; kill -TERM $PPID; exec scenarios long_kernel'");
  CHECK(ran.exit == 1);
  CHECK_THAT(ran.err, Contains("race in doubled") && Contains("then interrupted"));
  CHECK(shell("tile-verify run sh -c 'scenarios symbols; kill -TERM $PPID'").exit == 3);
}
