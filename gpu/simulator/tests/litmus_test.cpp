// The memory model's patterns, from the PTX ISA's chapter on it, each right and wrong.
#include "tests/harness.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx::testing {
namespace {

using enum FaultKind;

// The data is out[0] and the flags are out[1] and out[2]. Each party is one thread, alone in its block or its warp.
enum class Apart : std::uint8_t { Warps, Blocks };

Run run_parties(Apart apart, const std::vector<std::string>& parties) {
  std::string body = apart == Apart::Blocks ? "mov.u32 z, %ctaid.x; shl.b32 z, z, 5;" : "mov.u32 z, t;";
  for (std::size_t i = 0; i < parties.size(); ++i) {
    body += fmt::format("\nsetp.ne.u32 q, z, {}; @q bra after{}; {{ {} }} after{}:", 32 * i, i, parties[i], i);
  }
  const auto count = static_cast<std::uint32_t>(parties.size());
  return run_lines(body, apart == Apart::Blocks ? PtxLaunch{.grid = {count}} : PtxLaunch{.block = {32 * count}});
}

std::string until(std::string_view poll, int value = 1) {
  return fmt::format("again: {}; setp.ne.u32 p, x, {}; @p bra again;", poll, value);
}

const std::string kWrite = "st.u32 [out], 42;";
const std::string kRead = "ld.u32 y, [out]; st.u32 [out+64], y;";

struct Side {
  std::string code;
  bool orders_block;
  bool orders_gpu;
};

TEST_CASE("a message passes only from a release to an acquire, at scopes that hold both threads") {
  const Side writer = GENERATE(values<Side>({
      {"st.release.gpu.u32 [out+4], 1;", true, true},
      {"st.release.sys.u32 [out+4], 1;", true, true},
      {"red.release.gpu.add.u32 [out+4], 1;", true, true},
      {"atom.acq_rel.gpu.exch.b32 x, [out+4], 1;", true, true},
      {"fence.acq_rel.gpu; st.relaxed.gpu.u32 [out+4], 1;", true, true},
      {"fence.sc.gpu; st.volatile.u32 [out+4], 1;", true, true},
      {"membar.gl; red.add.u32 [out+4], 1;", true, true},
      {"membar.cta; st.relaxed.gpu.u32 [out+4], 1;", true, false},
      {"st.release.cta.u32 [out+4], 1;", true, false},
      {"fence.gpu; st.relaxed.cta.u32 [out+4], 1;", true, false},
      {"st.relaxed.gpu.u32 [out+4], 1;", false, false},
      {"st.relaxed.gpu.u32 [out+4], 1; fence.gpu;", false, false},
      {"fence.acquire.gpu; st.relaxed.gpu.u32 [out+4], 1;", false, false},
      {"atom.acquire.gpu.exch.b32 x, [out+4], 1;", false, false},
      {"fence.gpu; st.u32 [out+4], 1;", false, false},
  }));
  const Side reader = GENERATE(values<Side>({
      {until("ld.acquire.gpu.u32 x, [out+4]"), true, true},
      {until("atom.acquire.gpu.or.b32 x, [out+4], 0"), true, true},
      {until("ld.relaxed.gpu.u32 x, [out+4]") + "fence.acq_rel.gpu;", true, true},
      {until("ld.volatile.u32 x, [out+4]") + "membar.sys;", true, true},
      {until("ld.acquire.cta.u32 x, [out+4]"), true, false},
      {until("ld.relaxed.gpu.u32 x, [out+4]") + "membar.cta;", true, false},
      {until("ld.relaxed.gpu.u32 x, [out+4]"), false, false},
      {"fence.gpu;" + until("ld.relaxed.gpu.u32 x, [out+4]"), false, false},
      {until("ld.relaxed.gpu.u32 x, [out+4]") + "fence.release.gpu;", false, false},
      {until("ld.u32 x, [out+4]") + "fence.gpu;", false, false},
      {"ld.acquire.gpu.u32 w, [out+4];", false, false},
  }));
  const Apart apart = GENERATE(Apart::Warps, Apart::Blocks);
  CAPTURE(writer.code, reader.code, apart);
  const bool is_right =
      apart == Apart::Warps ? writer.orders_block && reader.orders_block : writer.orders_gpu && reader.orders_gpu;
  std::vector parties{kWrite + writer.code, reader.code + kRead};
  for (int order = 0; order < 2; ++order, std::ranges::reverse(parties)) {
    const Run run = run_parties(apart, parties);
    CHECK(run.faults.empty() == is_right);
    CHECK((is_right ? run.out[16] == 42 : std::ranges::count(run.kinds(), GlobalRace) != 0));
  }
}

TEST_CASE("a release covers only the writes before it") {
  const std::string reader = until("ld.acquire.gpu.u32 x, [out+4]") + kRead;
  CHECK(run_parties(Apart::Blocks, {"st.release.gpu.u32 [out+4], 1;" + kWrite, reader}).kinds() == Kinds{GlobalRace});
  CHECK(run_parties(Apart::Blocks, {"fence.gpu;" + kWrite + "red.add.u32 [out+4], 1;", reader}).kinds() ==
        Kinds{GlobalRace});
}

TEST_CASE("later atomics carry a release on, and a later store does not") {
  const auto with_middle = [](const std::string& middle) {
    return run_parties(Apart::Blocks, {kWrite + "st.release.gpu.u32 [out+4], 1; st.relaxed.gpu.u32 [out+8], 1;",
                                       until("ld.relaxed.gpu.u32 x, [out+8]") + middle + "red.add.u32 [out+8], 1;",
                                       until("ld.relaxed.gpu.u32 x, [out+8]", 2) +
                                           "ld.acquire.gpu.u32 x, [out+4]; st.u32 [out+68], x;" + kRead});
  };
  CHECK(with_middle("red.add.u32 [out+4], 1;").faults.empty());
  CHECK(with_middle("st.relaxed.gpu.u32 [out+4], 2;").kinds() == Kinds{GlobalRace});
}

TEST_CASE("causality runs through a third thread only if it both acquires and releases") {
  const auto through = [](const std::string& load, const std::string& store) {
    return run_parties(Apart::Blocks,
                       {kWrite + "st.release.gpu.u32 [out+4], 1;",
                        until("ld." + load + ".gpu.u32 x, [out+4]") + "st." + store + ".gpu.u32 [out+8], 1;",
                        until("ld.acquire.gpu.u32 x, [out+8]") + kRead});
  };
  CHECK(through("acquire", "release").faults.empty());
  CHECK(through("relaxed", "release").kinds() == Kinds{GlobalRace});
  CHECK(through("acquire", "relaxed").kinds() == Kinds{GlobalRace});
}

TEST_CASE("an acquire that nothing waits on is a race, whichever block runs first") {
  const std::string writer = kWrite + "st.release.gpu.u32 [out+4], 1;";
  const std::string reader = "ld.acquire.gpu.u32 x, [out+4]; st.u32 [out+68], x;" + kRead;
  CHECK(run_parties(Apart::Blocks, {writer, reader}).kinds() == Kinds{GlobalRace});
  CHECK(run_parties(Apart::Blocks, {reader, writer}).kinds() == Kinds{GlobalRace});
  CHECK(run_parties(Apart::Warps, {writer, reader}).kinds() == Kinds{GlobalRace});
}

TEST_CASE("one lane may acquire for its warp, and tell the others by a shuffle") {
  const auto told_by = [](const std::string& telling) {
    return run_block(64, "setp.ne.u32 q, t, 32; @q bra others;" + kWrite + "st.release.cta.u32 [out+4], 1;" +
                             "others: setp.ge.u32 q, t, 32; @q ret; mov.u32 x, 0; setp.ne.u32 q, t, 0; @q bra told;" +
                             until("ld.acquire.cta.u32 x, [out+4]") + "told:" + telling + kRead);
  };
  CHECK(told_by("shfl.sync.idx.b32 x, x, 0, 31, -1;").faults.empty());
  CHECK(told_by("vote.sync.any.pred p, q, -1;").faults.empty());
  CHECK(told_by("").kinds().at(0) == GlobalRace);
}

TEST_CASE("a lock needs a fence on each side") {
  const auto locked = [](const std::string& after_taking, const std::string& before_giving) {
    return run_lines(until("atom.cas.b32 x, [out+4], 0, 1", 0) + after_taking +
                         "ld.u32 y, [out]; add.u32 y, y, 1; st.u32 [out], y;" + before_giving +
                         "atom.exch.b32 x, [out+4], 0;",
                     {.grid = {3}, .block = {40}});
  };
  const Run right = locked("membar.gl;", "membar.gl;");
  CHECK(right.faults.empty());
  CHECK(right.out[0] == 120);
  CHECK_FALSE(locked("", "membar.gl;").faults.empty());
  CHECK_FALSE(locked("membar.gl;", "").faults.empty());
}

TEST_CASE("one thread may publish its block's writes, and the last to arrive may clear the counter") {
  const auto last_block_sums = [](const std::string& publish) {
    return run_lines(
        "mov.u32 z, %ctaid.x; mad.wide.u32 w, z, 160, mine; st.u32 [w+32], 1; setp.ne.u32 q, t, 0;" + publish +
            "@q ret; atom.inc.u32 x, [out+4], 100; setp.ne.u32 p, x, 2; @p ret; membar.gl;"
            "ld.u32 x, [out+188]; ld.u32 y, [out+348]; add.u32 x, x, y; st.u32 [out], x; st.u32 [out+4], 0;",
        {.grid = {3}, .block = {40}});
  };
  CHECK(last_block_sums("bar.sync 0; @!q membar.gl;").faults.empty());
  CHECK(last_block_sums("membar.gl; bar.sync 0;").faults.empty());
  CHECK(last_block_sums("membar.gl;").kinds() == Kinds{GlobalRace});
  CHECK(last_block_sums("bar.sync 0;").kinds() == Kinds{GlobalRace});
}

TEST_CASE("a counter may be cleared only by a thread that saw every addition") {
  const std::string add = "atom.add.u32 x, [out], 1;";
  const PtxLaunch launch{.grid = {2}, .block = {32}};
  CHECK(run_lines(add + "setp.eq.u32 p, x, 63; @p st.u32 [out], 0;", launch).faults.empty());
  CHECK(run_lines(add + "setp.eq.u32 p, x, 62; @p st.u32 [out], 0;", launch).kinds() == Kinds{OutputRace});
}

TEST_CASE("a racing load is judged by what its value reaches, whichever comes first") {
  const bool load_is_first = GENERATE(false, true);
  const auto with_load = [&](const std::string& load) {
    return run_parties(Apart::Blocks, load_is_first ? std::vector{load, kWrite} : std::vector{kWrite, load}).kinds();
  };
  CHECK(with_load("ld.u32 y, [out];") == Kinds{DiscardedRead});
  CHECK(with_load(kRead) == Kinds{GlobalRace});
  CHECK(with_load("ld.u32 y, [out]; setp.eq.u32 p, y, 1; @p ret;") == Kinds{GlobalRace});
  // The second load does not hide the first.
  CHECK(with_load("mov.u32 x, 0; twice: ld.u32 y, [out]; setp.eq.u32 p, x, 0; @p st.u32 [out+64], y;"
                  "mov.u32 x, 1; @p bra twice;") == Kinds{GlobalRace, DiscardedRead});
}

TEST_CASE("a load that only seeds a compare-and-swap on its own address is no race") {
  const auto add_one = [](const std::string& seed, const std::string& after) {
    return run_lines("ld.u32 z, " + seed +
                         "; mov.u32 x, z; again: mov.u32 y, x; add.u32 x, y, 1;"
                         "atom.cas.b32 x, [out], y, x; setp.ne.u32 p, x, y; @p bra again;" +
                         after,
                     {.grid = {2}, .block = {40}});
  };
  const Run right = add_one("[out]", "");
  CHECK(right.faults.empty());
  CHECK(right.out[0] == 80);
  CHECK(std::ranges::count(add_one("[out]", "st.u32 [mine+64], z;").kinds(), GlobalRace) == 1);
  CHECK(add_one("[out+4]", "red.add.u32 [out+4], 1;").kinds() == Kinds{GlobalRace});
}

}  // namespace
}  // namespace tile_verify::ptx::testing
