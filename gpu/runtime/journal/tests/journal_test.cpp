#include "runtime/journal.hpp"

#include <catch2/catch.hpp>

#include "support/files.hpp"

using namespace tile_verify;
using namespace tile_verify::runtime;

TEST_CASE("a fault comes back whole, whatever its texts hold") {
  const testing::ScratchFolder folder;
  const auto file = folder.write("journal", "");
  const HostCall call{"k<\"a b\", '\\'>", {"two\nlines", "", "\xFF"}};
  const ProgramFault found{{FaultKind::GlobalRace, Access{"x", -4, 8, Index{1} << 40}, ThreadId{{1, 2, 3}, {4, 5, 6}},
                            "a.cu:1", " d ", "k", 7},
                           call,
                           std::nullopt,
                           HostCall{},
                           call};
  REQUIRE(append_to_journal(file, found));
  Tally tally;
  JournalReader(file).read_into(tally);
  CHECK(tally.faults == std::vector{found});
  CHECK(tally.gaps.empty());
}

TEST_CASE("half a line waits for its rest, and a damaged one is a gap") {
  const testing::ScratchFolder folder;
  const auto whole = folder.write("whole", "");
  REQUIRE(append_to_journal(whole, LaunchBegan{"gather"}));
  const std::string line = testing::read_text(whole);
  const auto file = folder.write("journal", line.substr(0, 5));
  JournalReader reader(file);
  Tally tally;
  reader.read_into(tally);
  CHECK(reader.ends_in_a_line());
  CHECK(tally.launch_count() == 0);

  std::ofstream(file, std::ios::app) << line.substr(5) << "2 what\n";
  reader.read_into(tally);
  CHECK(tally.launches["gather"] == 1);
  CHECK(tally.gaps.size() == 1);
  CHECK_FALSE(append_to_journal(folder.path() / "absent", LaunchEnded{}));
}
