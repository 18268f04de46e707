#include "tests/bench.hpp"

#include <tile_verify/refusal.hpp>

namespace tile_verify::ptx::testing {
namespace {

using namespace simulator;
using enum FaultKind;

constexpr Call kSecondStream{StreamId{1}, CallId{7}};

const std::string kCopy = "ld.u32 x, [in]; st.u32 [out], x;";
const std::string kIncrement = "ld.u32 x, [in]; add.u32 x, x, 1; st.u32 [out], x;";

TEST_CASE("unwritten bits are followed through launches and copies, and the host reads them as set") {
  Bench gpu;
  gpu.upload(kIn, Bytes{1, 2}, {});
  gpu.run(kCopy);
  gpu.copy(kIn + 8, kOut, 4, {});
  CHECK(gpu.get(kIn + 8) == 0xFFFF0201);
  gpu.run("ld.u16 x, [in+8]; add.u32 x, x, 1; st.u32 [out+4], x;");
  CHECK(gpu.kinds().empty());
  gpu.require_defined(kOut);
  CHECK(gpu.kinds() == Kinds{UninitializedRead});
  gpu.run(kIncrement, kIn + 8);
  CHECK(gpu.kinds() == Kinds{UninitializedRead});
  gpu.require_defined(kOut);
  CHECK(gpu.kinds().empty());
}

TEST_CASE("an access after a free is stray, and names both calls") {
  Bench gpu;
  gpu.put(kIn, 1);
  gpu.free(kIn, {.id = CallId{5}});
  gpu.run(kCopy);
  const std::vector<Finding> found = gpu.take_findings();
  REQUIRE(found.size() == 1);
  CHECK(found[0].fault.kind == StrayRead);
  CHECK_THAT(found[0].fault.detail, Catch::Contains("freed"));
  CHECK(found[0].allocated_by == CallId{3});
  CHECK(found[0].freed_by == CallId{5});
  CHECK_FALSE(gpu.upload(kOut + 62, Bytes(4), {}));
  CHECK(gpu.kinds() == Kinds{StrayWrite});
}

TEST_CASE("a stray read counts once, however it is used") {
  Bench gpu;
  gpu.threads = 8;
  gpu.run("ld.u32 x, [in+64]; st.u32 [mine], x; setp.eq.u32 p, x, 0; @p bra past; st.u32 [mine], t; past:");
  CHECK(gpu.take_findings().at(0).fault.count == 8);
}

TEST_CASE("two streams race unless an event or the host orders them") {
  using Action = std::function<void(Bench&, Call)>;
  const Action kernel_writes = [](Bench& gpu, Call call) {
    gpu.run("ld.u32 x, [out]; xor.b32 x, x, 9; st.u32 [out], x;", kIn, kOut, call);
  };
  const Action kernel_reads = [](Bench& gpu, Call call) { gpu.run(kCopy, kOut, kIn + 8, call); };
  const Action host_writes = [](Bench& gpu, Call call) { gpu.put(kOut, 5, call); };
  const Action host_reads = [](Bench& gpu, Call call) { gpu.get(kOut, call); };
  const Action frees = [](Bench& gpu, Call call) { gpu.free(kOut, call); };
  const std::pair<Action, Action> pairs[] = {{kernel_writes, kernel_reads}, {kernel_reads, kernel_writes},
                                             {host_writes, kernel_reads},   {kernel_reads, host_writes},
                                             {kernel_writes, host_reads},   {host_reads, kernel_writes},
                                             {kernel_reads, frees}};
  const int order = GENERATE(0, 1, 2, 3);
  for (const auto& [first, second] : pairs) {
    Bench gpu;
    gpu.put(kOut, 1);
    gpu.host_wait_for_all();
    const Marker too_early = gpu.mark({});
    first(gpu, {});
    gpu.wait(kSecondStream.stream, order == 1 ? gpu.mark({}) : too_early);
    if (order == 2) gpu.host_wait(gpu.mark({}));
    second(gpu, order == 3 ? Call{} : kSecondStream);
    CHECK(gpu.kinds() == (order == 0 ? Kinds{GlobalRace} : Kinds{}));
  }
}

TEST_CASE("two streams may share a page, read together, and add together") {
  Bench gpu;
  gpu.fill({kOut, 64}, Bytes{0}, {});
  gpu.put(kIn, 1);
  gpu.host_wait_for_all();
  for (const Call call : {Call{}, kSecondStream}) {
    gpu.run(kIncrement, kIn, kOut + 4 + 4 * static_cast<Address>(call.stream), call);
    gpu.run("red.add.u32 [out], 1; st.u32 [out+32], 7;", kIn, kOut, call);
  }
  CHECK(gpu.kinds().empty());
}

TEST_CASE("untouched memory has no pages, even once it is cleared") {
  constexpr std::uint64_t kSize = std::uint64_t{1} << 40;
  Bench gpu(kSize);
  gpu.fill({kIn, kSize}, Bytes{0}, {});
  gpu.run(kIncrement, kIn + kSize / 2, kOut + kSize - 4);
  CHECK(gpu.get(kOut + kSize - 4) == 1);
  REQUIRE(gpu.touched(kOut).size() == 1);
  CHECK(gpu.touched(kOut)[0].size <= 4096);
  CHECK(gpu.kinds().empty());
  gpu.run(kIncrement, kIn + kSize / 4, kOut, kSecondStream);
  CHECK(gpu.kinds() == Kinds{GlobalRace});
}

TEST_CASE("a launch that is run again takes effect once") {
  Bench gpu;
  gpu.put(kIn, 10);
  gpu.put(kOut, 20);
  gpu.run(
      "ld.u32 x, [in]; add.u32 x, x, 1; st.u32 [in], x; red.add.u32 [out], 1; setp.eq.u32 p, y, 0; @p mov.u32 y, 1;");
  CHECK(gpu.kinds().empty());
  CHECK(gpu.get(kIn) == 11);
  CHECK(gpu.get(kOut) == 21);
  CHECK(gpu.loads(kIn)[2] == 1);
}

TEST_CASE("a module's variables last from launch to launch, and each load of it has its own") {
  const auto source = std::make_shared<const Module>(kernel_of("ld.const.u32 x, [step]; red.global.add.u32 [total], x;",
                                                               ".global .u32 total = 5; .const .u32 step = 1;"),
                                                     "PTX");
  const LoadedModule one{source, 1};
  const LoadedModule two{source, 2};
  Bench gpu;
  gpu.put(gpu.variable(one, "step")->address, 10);
  for (const LoadedModule& module : {one, two, one}) gpu.launch(Kernel(module, "k"), gpu.launch_of(kIn, kOut));
  CHECK(gpu.get(gpu.variable(one, "total")->address) == 25);
  CHECK(gpu.get(gpu.variable(two, "total")->address) == 6);
  gpu.unload(one);
  CHECK(gpu.get(gpu.variable(one, "total")->address) == 5);
  CHECK(gpu.kinds().empty());
}

TEST_CASE("a loop that provably never ends is a fault without a step limit") {
  Bench gpu;
  gpu.put(kIn, 0);
  CHECK_FALSE(gpu.run("again: ld.volatile.u32 x, [in]; setp.eq.u32 p, x, 0; @p bra again;").completed);
  CHECK(gpu.kinds() == Kinds{StepLimit});
}

TEST_CASE("a launch that the card would refuse, or that is interrupted, throws") {
  const Kernel kernel({std::make_shared<const Module>(kernel_of(""), "PTX")}, "k");
  Bench gpu;
  simulator::Launch launch = gpu.launch_of(kIn, kOut);
  launch.shape.shared_bytes = 163 << 10;
  CHECK_THROWS_AS(gpu.launch(kernel, launch), BadInput);
  launch.shape = {.grid = {217, 1, 1}, .block = {1024, 1, 1}};
  launch.cooperative = true;
  CHECK_THROWS_AS(gpu.launch(kernel, launch), BadInput);
  const std::atomic<bool> stop = true;
  launch.shape = {};
  launch.interrupt = &stop;
  CHECK_THROWS_AS(gpu.launch(kernel, launch), Interrupted);
}

}  // namespace
}  // namespace tile_verify::ptx::testing
