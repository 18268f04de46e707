// Small kernels that go wrong on purpose, each of which must end in a fault that says how.
#include "machine.hpp"

#include <tile_verify/case_file.hpp>

#include <catch2/catch.hpp>

using namespace tile_verify;
using host::Machine;

namespace {

using Kernel = std::function<void(Machine&, std::uint32_t unit)>;
using Kinds = std::vector<FaultKind>;

// One cube of two threads, with an input of 10 bytes, an output of 32, and some shared memory.
std::vector<Fault> faults_of(const Kernel& kernel) {
  static const Case c = parse_case(R"({"version": 1, "space": [["i", 8]], "levels": [], "plane_width": 2,
    "buffers": {"x": {"hex": "00010203040506070809"}}, "operand": {"buffer": "x", "type": "u8", "dims": [["i", 8, 1]]},
    "read": {"width": 4, "delivery": "async"}})",
                                   {});
  const auto launch = std::get<BuiltInLaunch>(BuiltInLaunch::of(c, true));
  Machine machine(c, launch);
  machine.run_with_barriers([&] { kernel(machine, machine.thread().unit); });
  return std::move(machine).finish(false).faults;
}

Kinds kinds_of(const Kernel& kernel) {
  Kinds kinds;
  for (const Fault& fault : faults_of(kernel)) kinds.push_back(fault.kind);
  return kinds;
}

// Thread 0 copies a word and thread 1 reads it.
Kinds kinds_of_a_copy(bool waits, bool meets) {
  return kinds_of([=](Machine& m, std::uint32_t unit) {
    if (unit == 0) m.copy_async(0, 0, 4, 4);
    m.commit_copies();
    if (waits) m.commit_copies();
    m.await_all_but_last_commit();
    if (meets) m.barrier();
    if (unit == 1) CHECK((m.load_shared<std::uint32_t>(0) == 0x07060504) == (waits && meets));
  });
}

}  // namespace

TEST_CASE("a load past a buffer's end names the buffer, the bytes, the thread and the line") {
  const auto faults = faults_of([](Machine& m, std::uint32_t unit) { m.load<std::uint32_t>(0, 4 + 4 * unit); });
  REQUIRE(faults.size() == 1);
  CHECK(faults[0].kind == FaultKind::StrayRead);
  CHECK(faults[0].access == Access{"x", 8, 4, 10});
  CHECK(faults[0].thread == ThreadId{{0, 0, 0}, {1, 0, 0}});
  CHECK_THAT(faults[0].source, Catch::StartsWith("machine_test.cpp:"));
}

TEST_CASE("every kind of access is checked for bounds and alignment") {
  using enum FaultKind;
  CHECK(kinds_of([](Machine& m, std::uint32_t unit) {
          if (unit != 0) return;
          m.load<std::uint8_t>(0, UINT64_MAX);
          m.load<std::uint16_t>(0, 1);
          m.store(32, std::uint8_t{1});
          m.store(8, device::Words<4>{});
          m.store_trace(1 << 20, 0);
          m.store_shared(-4, 0);
          m.copy_async(0, 0, 8, 4);
          m.copy_async(4, 0, 0, 8);
        }) == Kinds{StrayRead, Misaligned, StrayWrite, Misaligned, StrayWrite, StrayWrite, StrayRead, Misaligned});
}

TEST_CASE("two threads may write one cell only with the same value") {
  CHECK(kinds_of([](Machine& m, std::uint32_t) { m.store(4, 7U); }).empty());
  CHECK(kinds_of([](Machine& m, std::uint32_t unit) { m.store(4, unit); }) == Kinds{FaultKind::OutputRace});
}

TEST_CASE("a copy lands only at its wait, and for other threads at the barrier after it") {
  CHECK(kinds_of_a_copy(true, true).empty());
  CHECK(kinds_of_a_copy(false, true) == Kinds{FaultKind::StageNotAwaited});
  CHECK(kinds_of_a_copy(true, false) == Kinds{FaultKind::SharedRace});
}

TEST_CASE("shared memory is not read before it is written, nor written while another thread may read it") {
  CHECK(kinds_of([](Machine& m, std::uint32_t) { m.load_shared<int>(0); }) == Kinds(2, FaultKind::UninitializedRead));
  CHECK(kinds_of([](Machine& m, std::uint32_t unit) {
          if (unit == 0) m.store_shared(0, 1);
          m.barrier();
          m.load_shared<int>(0);
          if (unit == 1) m.store_shared(0, 2);
        }) == Kinds{FaultKind::SharedRace});
}

TEST_CASE("a barrier tells every thread whether any voted") {
  std::vector<bool> answers;
  CHECK(kinds_of([&](Machine& m, std::uint32_t unit) {
          for (const bool vote : {unit == 1, false}) {
            const bool answer = m.barrier_any(vote);
            answers.push_back(answer);
          }
        }).empty());
  CHECK(answers == std::vector{true, true, false, false});
}

TEST_CASE("a kernel that would hang or crash ends in a fault, and the next one runs") {
  CHECK(kinds_of([](Machine& m, std::uint32_t unit) {
          if (unit == 0) m.barrier();
        }) == Kinds{FaultKind::StuckBarrier});
  CHECK(kinds_of([](Machine& m, std::uint32_t) {
          for (;;) m.step();
        }) == Kinds{FaultKind::StepLimit});
  CHECK(kinds_of([](Machine& m, std::uint32_t) {
          for (;;) m.barrier();
        }) == Kinds{FaultKind::StepLimit});
  CHECK(kinds_of([](Machine& m, std::uint32_t unit) {
          device::detail::quotient(1, 1 - unit);
          m.barrier();
        }) == Kinds{FaultKind::Trap});
  CHECK(kinds_of([](Machine& m, std::uint32_t unit) { m.store(0, m.thread().cube[3 * static_cast<int>(unit)]); }) ==
        Kinds{FaultKind::Trap});
  CHECK(kinds_of([](Machine& m, std::uint32_t) { m.barrier(); }).empty());
}
