#include <catch2/catch.hpp>
#include <tile_verify/case_file.hpp>
#include <tile_verify/oracle.hpp>
#include <tile_verify/refusal.hpp>

#include "allow/allow_list.hpp"
#include "expect/allowance.hpp"
#include "support/files.hpp"

using namespace tile_verify;
using Catch::Contains;

namespace {

const Fault kRace{
    .kind = FaultKind::SharedRace, .source = "gather.cu:41", .kernel = "kv::gather<char [4], 64>", .count = 3};
const Fault kStray{.kind = FaultKind::StrayRead, .source = "scan.cuh:7", .kernel = "scan"};

}  // namespace

TEST_CASE("an allowance covers its own kind, kernel and line, and no other") {
  const auto [kernel, source, covered] = GENERATE(table<std::string, std::string, bool>({
      {"", "", true},
      {"kv::gather<char [4], 64>", "gather.cu:41", true},
      {"kv::gather", "gather.cu", true},
      {"*gather", "csrc/gather.cu:41", true},
      {"kv::gather<*, 64>", "*.cu", true},
      {"kv::gather<*, 128>", "", false},
      {"kv::gathe", "", false},
      {"kv::gathe?", "", false},
      {"", "gather.cu:4", false},
      {"", "gather.cu:411", false},
      {"", "ather.cu:41", false},
  }));
  CAPTURE(kernel, source);
  CHECK(covers({FaultKind::SharedRace, kernel, source}, kRace) == covered);
  CHECK_FALSE(covers({FaultKind::GlobalRace, kernel, source}, kRace));
}

TEST_CASE("an allowance for one line does not cover a fault whose line is unknown") {
  CHECK_FALSE(covers({FaultKind::Trap, "", "gather.cu:41"}, {FaultKind::Trap}));
  CHECK_FALSE(covers({FaultKind::Trap, "gather"}, {FaultKind::Trap}));
}

TEST_CASE("a list counts the faults of each entry") {
  AllowList list(std::vector<Allowance>{{FaultKind::SharedRace}, {FaultKind::Trap}});
  CHECK(list.admit(kRace));
  CHECK_FALSE(list.admit(kStray));
  list.merge(AllowList(list));
  REQUIRE(list.uses().size() == 2);
  CHECK(list.uses()[0].faults == 6);
  CHECK(list.uses()[1].faults == 0);
}

TEST_CASE("a recorded file allows what was recorded, and keeps the reasons that it had") {
  const testing::ScratchFolder folder;
  const auto file = folder.write("allow.json", R"({"version": 1, "allow": [
      {"kind": "stray read", "kernel": "scan", "reason": "padded by the allocator"}]} // checked in May)");
  const auto record = [&](const std::vector<Fault>& faults) {
    AllowRecorder recorder(file);
    for (const Fault& fault : faults) recorder.record(fault);
    return recorder.commit();
  };
  CHECK_THAT(record({kStray}), Contains("1 entry, 0 new"));
  CHECK_THAT(testing::read_text(file), Contains("checked in May"));
  CHECK_THAT(record({kRace, kStray, kRace}), Contains("2 entries, 1 new"));
  CHECK(load_allowances(file) ==
        std::vector<Allowance>{{FaultKind::StrayRead, "scan", "", "padded by the allocator"},
                               {FaultKind::SharedRace, "kv::gather", "gather.cu:41", "not yet examined"}});
}

TEST_CASE("a mistake in a file of allowances is named, and such a file is never overwritten") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {R"({"allow": [{"kind": "stray_read", "reason": "r"}]})", R"(did you mean "stray read")"},
      {R"({"allow": [{"kind": "trap"}]})", "reason"},
      {R"({"allow": [{"kind": "trap", "kernel": " ", "reason": "r"}]})", "allow[0].kernel"},
      {R"({"allow": [{"kind": "trap", "line": 4, "reason": "r"}]})", "line"},
      {R"({"version": 2, "allow": []})", "version 1"},
      {R"({"version": 1, "space": []})", "a file of allowed faults"},
  }));
  const testing::ScratchFolder folder;
  const auto file = folder.write("allow.json", text);
  CHECK_THROWS_WITH(load_allowances(file), Contains(cause));
  CHECK_THROWS_AS(AllowRecorder(file), BadInput);
  CHECK(testing::read_text(file) == text);
}

TEST_CASE("a contract allows a fault but never a wrong value, and is saved with its case") {
  const Case c = parse_case(R"({"version": 1, "space": [["n", 2]], "buffers": {"x": {"hex": "0102"}},
      "operand": {"buffer": "x", "type": "u8", "dims": [["n", 2, 1]]},
      "contract": {"allow": [{"kind": "shared memory race", "source": "gather.cu:41", "reason": "equal values"}]}})",
                            ".");
  Observed observed{.output = expected_output(c), .faults = {kRace}};
  CHECK_FALSE(judge(c, observed));
  observed.output[0] ^= 1;
  CHECK(judge(c, observed) == Failure{FailureKind::Values});
  observed.faults.push_back(kStray);
  CHECK(judge(c, observed) == Failure{FailureKind::Fault, FaultKind::StrayRead});
  CHECK(parse_case(case_text(c, "."), ".").contract == c.contract);
}
