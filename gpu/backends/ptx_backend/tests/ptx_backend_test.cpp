#include <tile_verify/ptx_backend.hpp>

#include "support/files.hpp"

#include <catch2/catch.hpp>
#include <tile_verify/case_file.hpp>
#include <tile_verify/oracle.hpp>

#include <algorithm>
#include <thread>

namespace tile_verify {
namespace {

const Backend& shared_backend() {
  static const auto backend = ptx_backend();
  return *backend;
}

Case kernel_case(const std::string& name) {
  return load_case(testing::source_path("tests/data/kernels/" + name + ".json"));
}

Observed observe(const Case& c, const RunOptions& options = {}) {
  Outcome outcome = shared_backend().run(c, options);
  if (const auto* not_run = std::get_if<NotRun>(&outcome)) FAIL(not_run->reason);
  return std::get<Observed>(std::move(outcome));
}

const Fault& fault_of(const Observed& observed, FaultKind kind) {
  const auto found = std::ranges::find(observed.faults, kind, &Fault::kind);
  REQUIRE(found != observed.faults.end());
  return *found;
}

// A case whose kernel is this PTX, with the output as its one argument.
Case ptx_case(const testing::ScratchFolder& folder, const std::string& body) {
  folder.write("k.ptx",
               ".version 8.0\n.target sm_80\n.address_size 64\n.entry other() { wgmma.fence.sync.aligned; }\n"
               ".entry k(.param .u64 out) {\n" +
                   body + "\n}");
  return parse_case(R"({"version": 1, "space": [["i", 1]], "buffers": {"x": {"hex": "00"}},
                        "operand": {"buffer": "x", "type": "u8", "dims": [["i", 1, 1]]},
                        "kernel": {"ptx": "k.ptx", "entry": "k", "grid": [1], "block": [1], "args": ["output"]}})",
                    folder.path());
}

TEST_CASE("each correct kernel passes") {
  const std::string name = GENERATE("codebook_dequant", "int8_blockwise", "kv_gather_fp8", "large_pool_copy",
                                    "mxfp4_dequant", "page_stream", "q4_0_dequant");
  CAPTURE(name);
  const Case c = kernel_case(name);
  const Observed observed = observe(c);
  CHECK(observed.faults.empty());
  CHECK_FALSE(judge(c, observed));
}

TEST_CASE("a defect in the arithmetic shows in the values, and as no fault") {
  const std::string name = GENERATE("kv_gather_fp8", "large_pool_copy", "mxfp4_dequant", "q4_0_dequant");
  CAPTURE(name);
  const Case c = kernel_case(name + ".defect");
  CHECK(judge(c, observe(c)) == Failure{FailureKind::Values});
}

TEST_CASE("a missing barrier is a race, though the output happens to be right") {
  const Case c = kernel_case("codebook_dequant.defect");
  const Observed observed = observe(c);
  CHECK(observed.output == expected_output(c));
  const Fault& race = fault_of(observed, FaultKind::SharedRace);
  CHECK(race.source == "codebook_dequant.cu:33");
  CHECK(race.thread->thread[0] == 32);
  CHECK_THAT(race.detail, Catch::Contains("codebook_dequant.cu:19"));
}

TEST_CASE("a whole store of a ragged tail is a stray write") {
  const Observed observed = observe(kernel_case("int8_blockwise.defect"));
  const Fault& stray = fault_of(observed, FaultKind::StrayWrite);
  CHECK(stray.access == Access{"output", 6000, 16, 6008});
  CHECK(stray.thread == ThreadId{{0, 0, 0}, {119, 0, 0}});
  CHECK(stray.source == "int8_blockwise.cu:33");
}

TEST_CASE("a prefetch past the table is a discarded read, which a contract may allow") {
  Case c = kernel_case("page_stream.defect");
  const Observed observed = observe(c);
  REQUIRE(observed.faults.size() == 1);
  const Fault& stray = fault_of(observed, FaultKind::DiscardedRead);
  CHECK(stray.access == Access{"table", 32, 4, 32});
  CHECK(stray.source == "page_stream.cu:28");
  CHECK(judge(c, observed));
  c.contract.discarded_reads = true;
  CHECK_FALSE(judge(c, observed));
}

TEST_CASE("a pool of 1 TiB costs only what is read of it") {
  Case c = kernel_case("large_pool_copy");
  c.buffer(c.operand.values.codes.buffer).source = RandomBytes{13, Index{1} << 40};
  CHECK_FALSE(judge(c, observe(c)));
}

TEST_CASE("loads are counted by buffer and width") {
  const Case c = kernel_case("int8_blockwise");
  const BufferId codes = c.operand.values.codes.buffer;
  std::vector<LoadCount> loads = observe(c, {.count_loads = true}).loads;
  std::erase_if(loads, [&](const LoadCount& count) { return count.buffer != codes; });
  CHECK(loads == std::vector<LoadCount>{{codes, 1, 2}, {codes, 4, 375}});
}

TEST_CASE("threads may share a backend") {
  const Case c = kernel_case("page_stream");
  const auto backend = ptx_backend();
  std::array<Outcome, 4> outcomes;
  {
    std::vector<std::jthread> threads;
    threads.reserve(outcomes.size());
    for (Outcome& outcome : outcomes) threads.emplace_back([&] { outcome = backend->run(c, {}); });
  }
  for (const Outcome& outcome : outcomes) CHECK_FALSE(judge(c, std::get<Observed>(outcome)));
}

TEST_CASE("an instruction that is not implemented stops only the entry that has it") {
  const testing::ScratchFolder folder;
  CHECK(std::holds_alternative<Observed>(shared_backend().run(ptx_case(folder, "ret;"), {})));
  const Outcome outcome = shared_backend().run(ptx_case(folder, "ret;\npmevent 1;"), {});
  CHECK(std::get<NotRun>(outcome).reason == "the instruction pmevent is not implemented (k.ptx:7)");
}

}  // namespace
}  // namespace tile_verify
