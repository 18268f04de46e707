#include "tests/bench.hpp"

namespace tile_verify::ptx::testing {
namespace {

// The input's byte i is i. Each body is a launch, and the last one's out[0] is followed.
Provenance traced(std::initializer_list<std::string> bodies, std::uint32_t threads = 1) {
  Bench gpu(256);
  gpu.threads = threads;
  Bytes in(256);
  std::iota(in.begin(), in.end(), 0);
  gpu.upload(kIn, in, {});
  gpu.start_tracing();
  for (const std::string& body : bodies) gpu.run(body);
  return gpu.provenance_of({kOut, 4}).value();
}

using Bits = std::map<Index, unsigned>;

// By byte of the input.
Bits used_bits(const Provenance& provenance) {
  Bits used;
  for (const Provenance::Load& load : provenance.loads) {
    for (int i = 0; i < load.access.bytes; ++i) {
      if (const unsigned bits = load.used_bits >> 8 * i & 0xFF) used[load.access.offset + i] |= bits;
    }
  }
  return used;
}

using Sources = std::vector<std::string>;

Sources named(const Provenance& provenance, const Provenance::Lines& lines) {
  Sources sources;
  for (std::size_t i = 0; i < provenance.sources.size(); ++i) {
    if (lines[i]) sources.push_back(provenance.sources[i]);
  }
  return sources;
}

TEST_CASE("a value is followed to the very bits that it was made from") {
  CHECK(used_bits(traced({"ld.v2.u32 {x, y}, [in+8]; bfe.u32 x, y, 12, 4; cvt.rn.f32.u32 x, x; st.u32 [out], x;"})) ==
        Bits{{13, 0xF0}});
  CHECK(used_bits(traced({"ld.u16 h, [in+2]; ld.u16 g, [in+40]; mov.b32 x, {h, g}; st.shared.u32 [s], x;"
                          "ld.shared.u8 x, [s+3]; st.u32 [out], x;"})) == Bits{{41, 0xFF}});
  CHECK(used_bits(
            traced({"ld.u8 x, [in+1]; ld.u8 y, [in+2]; setp.eq.u32 p, t, 0; selp.b32 x, x, y, p; st.u32 [out], x;"})) ==
        Bits{{1, 0xFF}});
}

TEST_CASE("a value is followed through shuffles, asynchronous copies and earlier launches") {
  const Provenance found =
      traced({"mad.wide.u32 w, t, 4, in; cp.async.ca.shared.global [at], [w], 4; cp.async.wait_all;\n"
              "ld.shared.u8 x, [at+1];\nshfl.sync.bfly.b32 x, x, 5, 31, -1; st.u32 [mine+64], x;",
              "\n\n\nld.u32 x, [mine+68]; add.u32 x, x, 100;\nst.u32 [mine], x;"},
             8);
  CHECK(used_bits(found) == Bits{{4 * (1 ^ 5) + 1, 0xFF}});
  CHECK(named(found, found.path) == Sources{"PTX:10", "PTX:11", "PTX:12", "PTX:13", "PTX:14"});
  CHECK(found.last_steps.back().text == "add.u32(17, 100) = 117");
  CHECK(found.store->source == "PTX:14");
}

TEST_CASE("the lines of an address, of a choice and of a guard are kept apart from the value's") {
  const Provenance found =
      traced({"add.u32 y, t, 8;\n"
              "cvt.u64.u32 w, y; add.u64 w, w, in;\n"
              "setp.lt.u32 p, t, 5;\n"
              "@!p bra past;\n"
              "ld.u8 x, [w];\n"
              "past: setp.eq.u32 q, t, 0;\n"
              "selp.b32 x, x, 7, q; st.u32 [out], x;"});
  CHECK(named(found, found.path) == Sources{"PTX:14", "PTX:16"});
  CHECK(named(found, found.loads.at(0).address) == Sources{"PTX:8", "PTX:10", "PTX:11"});
  CHECK(named(found, found.choices) == Sources{"PTX:8", "PTX:12", "PTX:13", "PTX:15"});
  REQUIRE(found.guards.size() == 2);
  for (const Provenance::Guard& guard : found.guards)
    CHECK(named(found, guard.lines) == (guard.is_of_stores ? Sources{} : Sources{"PTX:8", "PTX:12", "PTX:13"}));
}

TEST_CASE("a load knows the loads that made its address, and a step of it that wrapped") {
  const Provenance found = traced(
      {"ld.u8 x, [in+64];\nshl.b32 x, x, 26; cvt.u64.u32 w, x; add.u64 w, w, in; ld.u8 y, [w+3]; st.u32 [out], y;"});
  REQUIRE(found.loads.size() == 2);
  CHECK(used_bits(found) == Bits{{3, 0xFF}});
  CHECK(found.loads[1].indices == std::vector<std::size_t>{0});
  CHECK(found.loads[1].wrap->text == "shl.b32(0x40, 26) = 0, which wraps");
  CHECK(found.loads[1].wrap->source == "PTX:11");
}

TEST_CASE("a factor of zero takes a finite term out of the count") {
  const Provenance found = traced({"ld.f32 x, [in+64]; ld.f32 y, [in+68]; fma.rn.f32 x, x, 0.0, y; st.u32 [out], x;"});
  REQUIRE(found.loads.size() == 2);
  CHECK_FALSE(found.loads[0].counts);
  CHECK(found.loads[1].counts);
}

TEST_CASE("bytes that no kernel wrote have no store, but a nearest one") {
  const Provenance found = traced({"st.u32 [out+40], 1;\nst.u32 [out+20], 1;"});
  CHECK_FALSE(found.store);
  CHECK(found.nearest.value().offset == 20);
  CHECK(found.nearest->store.source == "PTX:11");
  CHECK_FALSE(traced({"st.u32 [in], 1;"}).nearest);
}

Sources steps_of(const Provenance& provenance) {
  Sources steps;
  for (const Provenance::Step& step : provenance.last_steps) steps.push_back(step.text);
  return steps;
}

TEST_CASE("the zeros of a sum are left out of its steps") {
  CHECK(steps_of(traced({"ld.u8 x, [in+3]; cvt.rn.f32.u32 x, x; ld.u8 y, [in]; cvt.rn.f32.u32 y, y;"
                         "fma.rn.f32 x, x, 2.0, y; fma.rn.f32 x, y, 5.0, x; add.f32 x, y, x; st.u32 [out], x;"})) ==
        Sources{"cvt.rn.f32.u32(3) = 3", "fma.rn.f32(3, 2, 0) = 6"});
}

TEST_CASE("a constant is explained by the branch or the selection that chose it") {
  const std::string choice = GENERATE("selp.b32 y, x, 0, p;", "mov.b32 y, 0; @!p bra past; mov.b32 y, x; past:");
  const Provenance found =
      traced({"ld.u8 x, [in+200]; cvt.rn.f32.u32 x, x; mul.f32 x, x, 1e38;\n"
              "sub.f32 x, x, x; setp.gt.f32 p, x, 0.0;" +
              choice + "st.u32 [out], y;"});
  CHECK(found.is_constant);
  CHECK(found.not_finite.value().text == "mul.f32(200, 1e+38) = inf");
  CHECK(std::ranges::count(steps_of(found), "setp.gt.f32(nan, 0) = 0") == 1);
}

TEST_CASE("a comparison of integers shows no operands, which it may have swapped") {
  CHECK(steps_of(traced({"ld.u8 x, [in+5]; setp.gt.u32 p, x, 9; selp.b32 y, x, 0, p; st.u32 [out], y;"})).at(0) ==
        "setp.gt.u32 = 0");
}

TEST_CASE("a load that reaches no output is a dead end, with its last use") {
  const Provenance found =
      traced({"ld.u8 x, [in+1]; st.u32 [out], x; ld.u8 x, [in+2]; st.u32 [out+4], x;"
              "ld.u8 y, [in+3];\nadd.u32 y, y, 1;"});
  REQUIRE(found.dead_ends.size() == 1);
  CHECK(found.dead_ends[0].access.offset == 3);
  CHECK(found.dead_ends[0].last_use == "PTX:11");
}

TEST_CASE("a recorded launch is checked as any other, and writes once") {
  Bench gpu;
  gpu.put(kOut, 0);
  gpu.start_tracing();
  gpu.run("red.add.u32 [out], 1; st.u8 [out-1], 1;");
  CHECK(gpu.get(kOut) == 1);
  REQUIRE(gpu.take_findings().size() == 1);
}

TEST_CASE("what the host overwrites has no store") {
  Bench gpu;
  gpu.start_tracing();
  gpu.run("st.u32 [out], t;");
  CHECK(gpu.provenance_of({kOut, 4}).value().store);
  gpu.put(kOut, 7);
  CHECK_FALSE(gpu.provenance_of({kOut, 4}).value().store);
}

TEST_CASE("a stray access shows how its address was computed, and changes nothing by that") {
  const auto last_steps = [](const std::string& widen) {
    Bench gpu;
    gpu.put(kIn, 70000);
    gpu.put(kOut, 0);
    gpu.run("red.add.u32 [out], 1; ld.u32 x, [in]; mul.lo.s32 x, x, 32768;" + widen +
            " w, x; add.s64 w, w, out; st.u8 [w], 1;");
    CHECK(gpu.get(kOut) == 1);
    return gpu.take_findings().at(0).address.value().last_steps;
  };
  CHECK(last_steps("cvt.s64.s32").at(0).text == "mul.lo.s32(70000, 32768) = -2001207296, which wraps");
  CHECK(last_steps("cvt.u64.u32").at(0).text == "mul.lo.s32(70000, 32768) = -2001207296");
}

}  // namespace
}  // namespace tile_verify::ptx::testing
