#include <tile_verify/case_file.hpp>
#include <tile_verify/generate.hpp>
#include <tile_verify/oracle.hpp>
#include <tile_verify/refusal.hpp>

#include <catch2/catch.hpp>

#include "support.hpp"

namespace tile_verify::cuda::test {
namespace {

using Catch::Contains;

Case sample_kernel(const std::string& name) {
  return load_case(testing::source_path("tests/data/kernels/" + name + ".json"));
}

// Its x is 1 TiB, and it copies the word at `offset`.
Case far_copy(const StandIn& driver, Index offset, const std::string& more = "") {
  Case c = driver.copy_case(more);
  c.buffers[0].source = RandomBytes{7, Index{1} << 40};
  c.operand.values.codes.offset = offset;
  c.kernel->arguments[0] = BufferArgument{.offset = offset};
  return c;
}

#if HAVE_DEVICE_CODE
TEST_CASE("generated cases pass in batches, with no allocation or synchronisation for each") {
  const StandIn driver;
  const auto backend = driver.backend();
  constexpr int kBatches = 2;
  for (int batch = 0; batch < kBatches; ++batch) {
    std::vector<Case> cases;
    while (cases.size() < backend->batch_size()) {
      cases.push_back(generate_case(batch, std::ssize(cases), {.max_cells = 256}));
    }
    const std::vector<Outcome> outcomes = backend->run_batch(cases, {});
    for (std::size_t i = 0; i < cases.size(); ++i) {
      CAPTURE(batch, i);
      REQUIRE(observed_in(outcomes[i]).trace);
      REQUIRE(passes(cases[i], outcomes[i]));
    }
  }
  CHECK(driver.calls("cuLaunchKernel") == kBatches * static_cast<int>(backend->batch_size()));
  CHECK(driver.calls("cuCtxSynchronize") <= 2 * kBatches);
  CHECK(driver.calls("cuMemAlloc_v2") == 1);
  CHECK(driver.calls("cuMemHostAlloc") == 1);
  CHECK(driver.calls("cuMemCreate") < driver.calls("cuMemMap"));
  CHECK(driver.calls("cuModuleLoadDataEx") <= 8);
}

TEST_CASE("a built-in kernel runs without a trace where none is asked for") {
  const StandIn driver;
  const Case c = generate_case(1, 0);
  const Outcome outcome = driver.backend()->run(c, {.trace = false});
  CHECK(passes(c, outcome));
  CHECK_FALSE(observed_in(outcome).trace);
}
#endif

TEST_CASE("each correct sample kernel passes, and the note names what ran it") {
  const StandIn driver;
  const auto backend = driver.backend();
  for (const char* name : {"codebook_dequant", "int8_blockwise", "kv_gather_fp8", "large_pool_copy", "mxfp4_dequant",
                           "page_stream", "q4_0_dequant"}) {
    CAPTURE(name);
    const Case c = sample_kernel(name);
    const Outcome outcome = backend->run(c, {});
    CHECK(passes(c, outcome));
    CHECK_THAT(observed_in(outcome).notes.at(0), Contains("NOT A GPU"));
  }
}

TEST_CASE("a defect in a sample kernel's arithmetic shows in the values") {
  const StandIn driver;
  const auto backend = driver.backend();
  for (const std::string name : {"kv_gather_fp8", "large_pool_copy", "mxfp4_dequant", "q4_0_dequant"}) {
    CAPTURE(name);
    const Case c = sample_kernel(name + ".defect");
    CHECK(judge(c, observed_in(backend->run(c, {}))) == Failure{FailureKind::Values});
  }
}

TEST_CASE("a write beside a buffer, or to an input, is reported with its place") {
  const StandIn driver;
  const auto backend = driver.backend();
  const auto reports = [&](const std::string& code, FaultKind kind, const Access& access) {
    const Fault fault = only_fault_in(backend->run(driver.copy_case(code), {}));
    return fault.kind == kind && fault.access == access;
  };
  CHECK(reports("st.global.u8 [%out + 4], %word;", FaultKind::StrayWrite, {"output", 4, 1, 4}));
  CHECK(reports("st.global.u32 [%out + -4], %word;", FaultKind::StrayWrite, {"output", -4, 4, 4}));
  CHECK(reports("st.global.u32 [%x + 16000], %word;", FaultKind::StrayWrite, {"x", 16000, 4, 4}));
  CHECK(reports("st.global.u8 [%x + 3], %word;", FaultKind::WriteToInput, {"x", 3, 1, 4}));
  // An overrun on both sides copies one guard zone to another.
  CHECK(reports("ld.global.u32 %word, [%x + 4]; st.global.u32 [%out + 4], %word;", FaultKind::StrayWrite,
                {"output", 4, 4, 4}));
  CHECK(driver.workers().size() == 1);
}

TEST_CASE("only the touched part of a sparse buffer is mapped") {
  const StandIn driver;
  const auto backend = driver.backend();
  const std::vector cases{far_copy(driver, Index{1} << 39), far_copy(driver, (Index{1} << 40) - 4), driver.copy_case()};
  const std::vector<Outcome> outcomes = backend->run_batch(cases, {});
  for (std::size_t i = 0; i < cases.size(); ++i) CHECK(passes(cases[i], outcomes[i]));
  // Both ends of each, and the middle of the first.
  CHECK(driver.calls("cuMemMap") == 5);
  CHECK(driver.calls("cuMemUnmap") == 5);
  CHECK(driver.calls("cuCtxSynchronize") == 1);

  SECTION("and its memory serves again") {
    CHECK(passes(cases[0], backend->run(cases[0], {})));
    CHECK(driver.calls("cuMemCreate") == 5);
  }
  SECTION("and writes to it, or past its end, are found") {
    CHECK(only_fault_in(backend->run(far_copy(driver, 1 << 30, "st.global.u8 [%x + 1], %word;"), {})).access ==
          Access{"x", (1 << 30) + 1, 1, Index{1} << 40});
    const Case overrun = far_copy(driver, (Index{1} << 40) - 4, "st.global.u32 [%x + 4], %word;");
    CHECK(only_fault_in(backend->run(overrun, {})).kind == FaultKind::StrayWrite);
  }
}

TEST_CASE("a sparse buffer that cannot be mapped is not run, and says why") {
  SECTION("on a GPU without mappings") {
    const StandIn driver("no-mapping");
    const auto backend = driver.backend();
    CHECK_THAT(reason_in(backend->run(far_copy(driver, 0), {})), Contains("cannot map part of one"));
    CHECK(passes(driver.copy_case(), backend->run(driver.copy_case(), {})));
  }
  SECTION("where the CPU cannot tell what is read") {
    const StandIn driver;
    CHECK_THAT(reason_in(driver.backend()->run(far_copy(driver, 0, "pmevent 1;"), {})),
               Contains("more than the 8192 MiB") && Contains("pmevent"));
  }
  SECTION("where it is read in too many places") {
    const StandIn driver;
    const Case c = far_copy(driver, 0, R"(.reg .u32 %n; .reg .pred %p; mov.u32 %n, 3000;
      next: add.u64 %x, %x, 4194304; ld.global.u32 %word, [%x]; sub.u32 %n, %n, 1; setp.ne.u32 %p, %n, 0; @%p bra next;)");
    CHECK_THAT(reason_in(driver.backend()->run(c, {})), Contains("more than the 2048 places"));
  }
}

TEST_CASE("a kernel gets as much dynamic shared memory as the GPU has, and no more") {
  const StandIn driver;
  const auto backend = driver.backend();
  std::vector cases(2, driver.copy_case("st.shared.u32 [stage + 99996], %word;"));
  cases[0].kernel->shared_bytes = 200'000;
  cases[1].kernel->shared_bytes = 100'000;
  const std::vector<Outcome> outcomes = backend->run_batch(cases, {});
  CHECK_THAT(reason_in(outcomes[0]), Contains("refuses this grid, block and shared memory"));
  CHECK(passes(cases[1], outcomes[1]));
}

TEST_CASE("PTX that the driver cannot take is not run, with a plain sentence") {
  SECTION("too new for the driver") {
    const StandIn driver("old");
    CHECK(reason_in(driver.backend()->run(driver.copy_case(), {})) ==
          "the NVIDIA driver, of CUDA 11.8, is too old for this PTX (.version 8.0): update the driver, or compile with "
          "an older CUDA Toolkit");
  }
  SECTION("too new for the GPU, and its neighbours run") {
    const StandIn driver;
    const std::vector cases{driver.copy_case("", "sm_90"), driver.copy_case()};
    const std::vector<Outcome> outcomes = driver.backend()->run_batch(cases, {});
    CHECK_THAT(reason_in(outcomes[0]), Contains("cannot compile this PTX for sm_80") && Contains(".target is newer"));
    CHECK(passes(cases[1], outcomes[1]));
  }
}

TEST_CASE("launches run in order over scratch, and a sparse output comes back in pieces") {
  const StandIn driver;
  Case c = driver.copy_case();
  constexpr Index kFar = Index{1} << 35;
  const BufferArgument scratch{c.add_buffer({"stage", FilledBytes{{0}, 4}, {}, BufferUse::Writable})};
  c.output.layout = OutputLayout{2 * kFar, {{AxisId{0}, 4, 1}}, kFar};
  UserKernel second = *c.kernel;
  second.arguments = {scratch, OutputArgument{kFar}};
  c.kernel->arguments[1] = scratch;
  c.kernel->followed_by = {second};
  const auto backend = driver.backend();
  const Outcome outcome = backend->run(c, {.sparse_outputs = true});
  CHECK(observed_in(outcome).output.empty());
  CHECK(passes(c, outcome));
  c.kernel->followed_by[0].arguments[1] = OutputArgument{kFar / 2};
  CHECK(judge(c, observed_in(backend->run(c, {.sparse_outputs = true}))) == Failure{FailureKind::Values});
}

TEST_CASE("an array of pointers holds the device's addresses") {
  const StandIn driver;
  Case c = driver.copy_case("ld.global.u64 %x, [%x]; ld.global.u32 %word, [%x]; st.global.u32 [%out], %word;");
  c.kernel->arguments[0] = StructArgument{{BufferArgument{}}, true};
  CHECK(passes(c, driver.backend()->run(c, {})));
}

TEST_CASE("arguments that do not fit the entry are bad input") {
  const StandIn driver;
  Case c = driver.copy_case();
  c.kernel->arguments.pop_back();
  CHECK_THROWS_AS(driver.backend()->run(c, {}), BadInput);
}

}  // namespace
}  // namespace tile_verify::cuda::test
