// Traces and faults, written out by hand or taken from the oracle for another case.
#include <catch2/catch.hpp>
#include <tile_verify/generate.hpp>

#include "cause.hpp"
#include "support/files.hpp"
#include "tests/support.hpp"
#include "walk/miswalk.hpp"

using namespace tile_verify;
using namespace tile_verify::testing;
using Catch::Contains;

namespace {

Case walked(Index rows, Index columns, std::string_view levels) {
  return case_of(fmt::format(
      R"("space": [["m", {0}], ["n", {1}]], "levels": [{2}], "buffers": {{"x": {{"random": 1, "bytes": {3}}}}},
    "operand": {{"buffer": "x", "type": "u8", "dims": [["m", {0}, {1}], ["n", {1}, 1]]}})",
      rows, columns, levels, rows * columns));
}

Visit at(std::uint32_t cube, Index m, Index n, std::uint32_t cube_y = 0) {
  return {{.cube = {cube, cube_y, 0}}, {{m, n}}};
}

Diagnosis visiting(const Case& c, std::vector<Visit> visits) {
  return diagnose(c, {.trace = Trace{expected_trace(c).launch, std::move(visits)}});
}

Diagnosis walking_as(Index rows, Index columns, const std::string& levels, std::string_view from, std::string_view to) {
  return diagnose(walked(rows, columns, levels),
                  {.trace = expected_trace(walked(rows, columns, replaced(levels, from, to)))});
}

std::string cubes_along_n(std::string_view keys) {
  return fmt::format(R"({{"scope": "cube", "cuts": [{{"axis": "n", "tile": 1, {}}}]}})", keys);
}

Diagnosis with_fault(const Case& c, const Fault& fault) {
  return diagnose(c, {.output = expected_output(c), .faults = {fault}});
}

const std::string kRagged = R"({"scope": "cube", "cuts": [{"axis": "n", "tile": 4}]})";

}  // namespace

TEST_CASE("a grid that is too small is reported with the tile that it misses") {
  const Diagnosis found = diagnose(walked(1, 10, kRagged), {.trace = expected_trace(walked(1, 8, kRagged))});
  CHECK(found.cause == "grid rounded down");
  CHECK_THAT(text_of(found.lines),
             Contains("expected 3 x 1 x 1 cubes") && Contains("got 2 x 1 x 1 cubes") &&
                 Contains("missed: the tile at (m=0, n=8) was taken by nobody; it is for cube (2, 0, 0) at step 0"));
  CHECK(diagnose(walked(1, 10, kRagged), {.trace = expected_trace(walked(1, 4, kRagged))}).cause.empty());
  const std::string spanning = R"({"scope": "plane", "launch": 1, "cuts": [{"axis": "n", "tile": 1}]})";
  CHECK(diagnose(walked(1, 65537, spanning), {.trace = expected_trace(walked(1, 65535, spanning))}).cause ==
        "grid fold");
}

TEST_CASE("a repeated tile is reported with both of its workers") {
  const Case c = walked(
      1, 4, R"({"scope": "cube", "shared_by": 2, "cuts": []}, {"scope": "walk", "cuts": [{"axis": "n", "tile": 1}]})");
  const Diagnosis found = visiting(c, {at(0, 0, 0), at(0, 0, 1), at(1, 0, 0), at(1, 0, 1), at(1, 0, 2), at(1, 0, 3)});
  CHECK(found.cause == "stream-K start");
  CHECK_THAT(
      text_of(found.lines),
      Contains("repeated: the tile at (m=0, n=0) was taken by cube (0, 0, 0) at step 0 and cube (1, 0, 0) at step 0") &&
          Contains("(first of 2 tiles)"));
}

TEST_CASE("a mistake in dealing is named from the trace") {
  const std::string interleaved = cubes_along_n(R"("across": 2, "spread": "interleaved")");
  CHECK(visiting(walked(1, 5, interleaved), {at(0, 0, 0), at(0, 0, 2), at(1, 0, 1), at(1, 0, 3)}).cause ==
        "share rounded down");
  CHECK(walking_as(1, 5, interleaved, "interleaved", "contiguous").cause == "spread");
  const Case reversed = walked(1, 3, cubes_along_n(R"("across": 2, "reversed": true)"));
  CHECK(visiting(reversed, {at(0, 0, 1), at(0, 0, 0), at(1, 0, 2)}).cause == "reversal");
  const Diagnosis overrun = visiting(reversed, {at(0, 0, 2), at(0, 0, 1), at(1, 0, 0), at(1, 0, 0xFFFFFFFF)});
  CHECK(overrun.cause == "unclamped run");
  CHECK_THAT(text_of(overrun.lines), Contains("extra: the tile at (m=0, n=-1)") && Contains("outside the space"));
  CHECK(visiting(walked(1, 3, R"({"scope": "walk", "cuts": [{"axis": "n", "tile": 1, "routed": 7}]})"), {}).cause ==
        "unclamped route");
  CHECK(
      walking_as(1, 6, R"({"scope": "walk", "range": [2, 3], "cuts": [{"axis": "n", "tile": 1}]})", "[2, 3]", "[0, 3]")
          .cause == "step range");
}

TEST_CASE("a mistake in order is named from the trace") {
  const Case digits =
      walked(2, 2, R"({"scope": "cube", "cuts": [{"axis": "n", "tile": 1}, {"axis": "m", "tile": 1, "dim": "x"}]})");
  CHECK(visiting(digits, {at(0, 0, 0), at(1, 1, 0), at(2, 0, 1), at(3, 1, 1)}).cause == "digit order");
  const Case strips = walked(3, 2, R"({"scope": "cube", "order": {"swizzle": "row", "width": 2},
    "cuts": [{"axis": "m", "tile": 1}, {"axis": "n", "tile": 1}]})");
  CHECK(visiting(strips, {at(0, 0, 0), at(1, 1, 0), at(2, 1, 1), at(0, 0, 1, 1), at(1, 2, 1, 1)}).cause == "swizzle");
  const Case row = walked(1, 3, R"({"scope": "walk", "cuts": [{"axis": "n", "tile": 1}]})");
  CHECK(visiting(row, {at(0, 0, 1), at(0, 0, 0), at(0, 0, 2)}).cause == "step order");
  CHECK(visiting(row, {at(0, 0, 0), at(0, 0, 2)}).cause.empty());
  const Case spanning = walked(1, 1, R"({"scope": "plane", "launch": 2, "cuts": [{"axis": "n", "tile": 1}]})");
  CHECK(visiting(spanning, {at(0, 0, 0), {{.plane = 1}, {}}}).cause == "spare worker");
}

TEST_CASE("a walk with no slip is the model's") {
  for (Index index = 0; index < 300; ++index) {
    const Case c = generate_case(3, index);
    if (!diagnosis::walks_as(c, c.levels, diagnosis::Slip::None, {expected_trace(c).visits})) FAIL("case " << index);
  }
}

TEST_CASE("a discarded read is reported with its buffer, thread and line, and the key that allows it") {
  Case c = case_of(kPaged);
  Fault fault{FaultKind::DiscardedRead, Access{"table", 24, 4, 24}, ThreadId{{1, 0, 0}, {5, 0, 0}}, "gather.cu:28"};
  const Diagnosis found = with_fault(c, fault);
  CHECK(found.cause == "table overrun");
  CHECK_THAT(text_of(found.lines),
             Contains("discarded stray read   4 bytes at table byte 24, just past the end of its 24 bytes") &&
                 Contains("by: gather.cu:28, block (1, 0, 0) thread (5, 0, 0)") &&
                 Contains(R"("discarded_reads": true)"));
  c.contract.discarded_reads = true;
  CHECK(with_fault(c, fault).lines.empty());
  fault.kind = FaultKind::StrayRead;
  CHECK_THAT(text_of(with_fault(c, fault).lines), Contains("stray read") && !Contains("contract"));
}

TEST_CASE("a stray access is put down to a mistake only if that gives its very address") {
  const Case wild = case_of(replaced(kPaged, "[5, 0,", "[5, -1,"));
  CHECK(with_fault(wild, {FaultKind::StrayRead, Access{"pool", -80, 2, 640}}).cause == "wild table entry");
  CHECK_THAT(with_fault(wild, {FaultKind::StrayRead, Access{"pool", -8000, 2, 640}}).lines[0].text,
             Contains("pool byte -8,000, before its start"));
  CHECK(with_fault(wild, {FaultKind::StrayRead, Access{"pool", -800, 2, 640}}).cause.empty());
  CHECK(with_fault(wild, {FaultKind::StrayRead, Access{"pool", 400 + (Index{2} << 32), 2, 640}}).cause ==
        "wrapped offset");
  const Case ragged = walked(1, 10, kRagged);
  CHECK(with_fault(ragged, {FaultKind::StrayRead, Access{"x", 11, 1, 10}}).cause == "tail load");
  CHECK(with_fault(ragged, {FaultKind::StrayRead, Access{"x", 12, 1, 10}}).cause.empty());
  CHECK(with_fault(ragged, {FaultKind::StrayWrite, Access{"output", 32, 16, 40}}).cause == "tail store");
  CHECK(with_fault(ragged, {FaultKind::StrayWrite, Access{"output", 48, 4, 40}}).cause.empty());
  CHECK(with_fault(wild, {FaultKind::Misaligned, Access{"pool", 2, 16, 640}}).cause == "misaligned vector");
  CHECK(with_fault(wild, {FaultKind::Misaligned, Access{"pool", 1, 2, 640}}).cause.empty());
}

TEST_CASE("a fault of synchronisation names what is missing") {
  const Case c = case_of(kPaged);
  const Access stage{"shared", 0, 4, 64};
  CHECK(with_fault(c, {FaultKind::SharedRace, stage}).cause == "missing barrier");
  CHECK(with_fault(c, {FaultKind::StageNotAwaited, stage}).cause == "missing wait");
  CHECK(with_fault(c, {FaultKind::StuckBarrier}).cause == "divergent barrier");
  CHECK(with_fault(c, {FaultKind::UninitializedRead, stage}).cause.empty());
}

TEST_CASE("what a trap left undone is not blamed on the walk or the stores") {
  const Case c = walked(1, 10, kRagged);
  const Diagnosis found = diagnose(c, {.output = Bytes(40, kUnwrittenByte),
                                       .trace = Trace{expected_trace(c).launch, {at(0, 0, 0), at(1, 0, 4)}},
                                       .faults = {{.kind = FaultKind::Trap, .detail = "an assertion"}}});
  CHECK(text_of(found.lines) == "trap\ndetail: an assertion\nlikely: no single cause found\n");
}

TEST_CASE("a launch that was cut short is diagnosed from what it did") {
  const Fault trap{.kind = FaultKind::Trap, .thread = ThreadId{.thread = {0, 1, 0}}};
  const auto spanning = [](Index tiles) {
    return walked(1, tiles, R"({"scope": "plane", "launch": 2, "cuts": [{"axis": "n", "tile": 1}]})");
  };
  CHECK(with_fault(spanning(1), trap).cause == "spare worker");
  CHECK(with_fault(spanning(2), trap).cause.empty());
  const Case c = walked(
      1, 4, R"({"scope": "cube", "shared_by": 2, "cuts": []}, {"scope": "walk", "cuts": [{"axis": "n", "tile": 1}]})");
  const Trace begun{expected_trace(c).launch, {at(0, 0, 0), at(0, 0, 1), at(1, 0, 0)}};
  CHECK(diagnose(c, {.trace = begun, .faults = {trap}}).cause == "stream-K start");
}

TEST_CASE("a failure that nothing explains refutes only a vague cause") {
  using namespace diagnosis;
  Suspects suspects{{Cause::AnotherPage, "stale"}, {Cause::NeighbouringCell, "near", Depth::Vague}};
  cross_examine(suspects, {});
  CHECK(suspects.size() == 1);
  CHECK(choose(suspects).cause == Cause::AnotherPage);
  cross_examine(suspects, {{Cause::MaskEdge, "edge"}});
  CHECK(suspects.empty());
}

TEST_CASE("the manual lists every cause") {
  const std::string page = read_text(source_path("docs/diagnosis.md"));
  for (std::string_view name : diagnosis::cause_names()) CHECK_THAT(page, Contains(fmt::format("| `{}` |", name)));
}
