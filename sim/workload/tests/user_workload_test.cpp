#include "workload/user_workload.hpp"

#include <catch2/catch.hpp>
#include <cstring>

namespace tile_verify::workload {
namespace {

constexpr BufferId kFirst{0};
constexpr BufferId kSecond{1};

Case copy_of_four() {
  return {.space = {{{"i", 4}}},
          .buffers = {{"x", RandomBytes{1, 16}}, {"unused", RandomBytes{2, 16}}},
          .operand = {{{kFirst, Type::F32, {{AxisId{0}, 4, 1}}}}},
          .kernel = UserKernel{.arguments = {BufferArgument{kFirst}, OutputArgument{}}}};
}

TEST_CASE("an output is a buffer of its own, unwritten unless it is cleared") {
  Case c = copy_of_four();
  const Memory unwritten = workload_of(c, {}).workload.buffers.at(2);
  CHECK(unwritten.contents == Buffer{"output", FilledBytes{{kUnwrittenByte}, 16}, {}, BufferUse::Unwritten});
  CHECK(unwritten.returned == Returned::Whole);
  c.output.initial = Initial::Zero;
  CHECK(workload_of(c, {}).workload.buffers.at(2).contents ==
        Buffer{"output", FilledBytes{{0}, 16}, {}, BufferUse::Writable});
}

TEST_CASE("an output in place makes its buffer writable, and adds none") {
  Case c = copy_of_four();
  c.output.buffer = kFirst;
  const CaseWorkload made = workload_of(c, {});
  REQUIRE(made.workload.buffers.size() == 2);
  CHECK(made.workload.buffers[0].contents == Buffer{"x", RandomBytes{1, 16}, {}, BufferUse::Writable});
  CHECK(made.workload.launches.at(0).arguments.at(1).pointers == std::vector<Pointer>{{0, kFirst}});
}

TEST_CASE("a very large output is whole unless the caller takes pieces") {
  Case c = copy_of_four();
  c.output.layout = OutputLayout{Index{1} << 28, {{AxisId{0}, 4, 1}}};
  CHECK(workload_of(c, {}).workload.buffers.at(2).returned == Returned::Whole);
  CHECK(workload_of(c, {.sparse_outputs = true}).workload.buffers.at(2).returned == Returned::Touched);
}

TEST_CASE("an array of pointers is a buffer of addresses, and keeps what it points to in use") {
  Case c = copy_of_four();
  CHECK(buffers_in_use(workload_of(c, {}).workload) == std::vector{true, false, true});
  c.kernel->arguments = {StructArgument{{BufferArgument{kSecond, 4}, NullArgument{}, OutputArgument{8}}, true}};
  const Workload workload = workload_of(c, {}).workload;
  CHECK(buffers_in_use(workload) == std::vector{false, true, true, true});
  const Bytes bytes = contents_of(workload.buffers.at(3), std::array<std::uint64_t, 4>{100, 200, 300, 400}).read_all();
  std::array<std::uint64_t, 3> entries{};
  REQUIRE(bytes.size() == sizeof entries);
  std::memcpy(entries.data(), bytes.data(), bytes.size());
  CHECK(entries == std::array<std::uint64_t, 3>{204, 0, 308});
}

TEST_CASE("launches keep their order, however they are nested") {
  Workload workload;
  const UserKernel second{.entry = "b", .followed_by = {{.entry = "c"}}};
  add_launches(workload, {.entry = "a", .followed_by = {second, {.entry = "d"}}}, {}, 1);
  std::string order;
  for (const Launch& launch : workload.launches) order += launch.entry;
  CHECK(order == "abcd");
}

}  // namespace
}  // namespace tile_verify::workload
