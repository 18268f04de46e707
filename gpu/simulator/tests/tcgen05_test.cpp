#include "tests/harness.hpp"
#include "tests/matrices.hpp"

namespace tile_verify::ptx::matrices {
namespace {

// D[64, 8] = A B + D. Each quarter of the lanes holds 16 rows, which its warp's first 16 threads move.
const std::string kResidentProduct = R"(.version 8.8 .target sm_100a .address_size 64
.entry k(.param .u64 factors, .param .u64 sums, .param .u32 description) {
  .reg .b64 from, mine, a, b; .reg .b32 d<8>, base, at, what; .reg .pred p, first, first_warp;
  .shared .align 16 .b8 tiles[2304]; .shared .align 8 .b64 bar[2]; .shared .b32 slot;
  ld.param.u64 from, [factors]; ld.param.u64 mine, [sums]; ld.param.u32 what, [description];
  mad.wide.u32 mine, %tid.x, 32, mine; setp.eq.u32 first, %tid.x, 0; setp.lt.u32 first_warp, %tid.x, 32;
  @first_warp tcgen05.alloc.cta_group::1.sync.aligned.b32 [slot], 32;
  @first mbarrier.init.b64 [bar], 1; @first mbarrier.init.b64 [bar+8], 1; bar.sync 0;
  @first mbarrier.arrive.expect_tx.b64 _, [bar], 2304;
  @first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tiles], [from], 2304, [bar];
  staged: mbarrier.try_wait.parity.b64 p, [bar], 0; @!p bra staged;
  mov.u64 a, tiles; bfe.u64 a, a, 4, 14; or.b64 a, a, 0x401000080000; add.u64 b, a, 128;
  ld.b32 base, [slot]; and.b32 at, %tid.x, 96; mad.lo.u32 at, at, 65536, base;
  ld.v8.b32 {d0, d1, d2, d3, d4, d5, d6, d7}, [mine];
  tcgen05.st.sync.aligned.32x32b.x8.b32 [at], {d0, d1, d2, d3, d4, d5, d6, d7};
  tcgen05.wait::st.sync.aligned; bar.sync 0;
  @first tcgen05.mma.cta_group::1.KIND [base], a, b, what, 1;
  @first tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [bar+8];
  summed: mbarrier.try_wait.parity.b64 p, [bar+8], 0; @!p bra summed;
  tcgen05.ld.sync.aligned.32x32b.x8.b32 {d0, d1, d2, d3, d4, d5, d6, d7}, [at];
  tcgen05.wait::ld.sync.aligned; st.v8.b32 [mine], {d0, d1, d2, d3, d4, d5, d6, d7}; bar.sync 0;
  @first_warp tcgen05.dealloc.cta_group::1.sync.aligned.b32 base, 32;
})";

std::string replaced(std::string text, const std::string& part, const std::string& with) {
  return text.replace(text.find(part), part.size(), with);
}

struct Outcome {
  Matrix sums;
  std::vector<Fault> faults;
};

// The form's parts are its shape, its kind, and the types of D, A and B.
Outcome resident_product(const std::string& kernel, const RecordedForm& form, int trial) {
  const std::vector<std::string>& parts = form.parts;
  const int size = room_of(parts[3]) / 8;
  Bytes factors;
  append_unswizzled(factors, drawn(parts[3], trial, 0, 64, 32 / size), size);
  append_unswizzled(factors, drawn(parts[4], trial, 1, 8, 32 / size), size);
  Outcome outcome{drawn(parts[2], trial, 2, 64, 8)};
  std::vector<std::uint32_t> words(std::size_t{128} * 8);
  for (int i = 0; i < 512; ++i) words[i / 128 * 256 + i % 128] = static_cast<std::uint32_t>(outcome.sums[i / 8][i % 8]);
  const auto code_of = [](const std::string& type) {
    return type == "tf32" ? 2U : type == "bf16" || type == "e5m2" ? 1U : 0U;
  };
  const std::uint32_t description =
      (parts[2] == "f32" ? 1U : 0U) << 4 | code_of(parts[3]) << 7 | code_of(parts[4]) << 10 | 1U << 17 | 4U << 24;
  outcome.faults = launch_ptx(replaced(kernel, "KIND", parts[1]), "k", {.block = {128}},
                              {ptx_input(factors), ptx_output(words), description})
                       .faults;
  for (int i = 0; i < 512; ++i) outcome.sums[i / 8][i % 8] = words[i / 128 * 256 + i % 128];
  return outcome;
}

TEST_CASE("products in tensor memory have the bits that the mmasim package gives") {
  const std::vector<RecordedForm> forms = recorded_forms("tcgen05");
  REQUIRE(forms.size() == 12);
  for (const RecordedForm& form : forms) {
    std::uint64_t digest = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      const Outcome outcome = resident_product(kResidentProduct, form, trial);
      for (const Fault& fault : outcome.faults) FAIL(fault.detail);
      digest = digest_with(digest, outcome.sums, form.parts[2]);
    }
    INFO(form.text);
    CHECK(digest == form.digest);
  }
}

TEST_CASE("each misuse of tensor memory is named") {
  const auto [part, with, words] = GENERATE(table<std::string, std::string, std::string>({
      {"tcgen05.wait::st.sync.aligned;", "", "no wait for the copy comes before this access (tcgen05.st"},
      {"@!p bra summed;", "", "(tcgen05.mma"},
      {"tcgen05.wait::ld.sync.aligned;", "", "no wait for this read comes before that (tcgen05.dealloc"},
      {"tcgen05.st.sync", "@first_warp tcgen05.st.sync", "nothing had written there"},
      {"[base], a, b", "[base+28], a, b", "column 32 of tensor memory is not allocated"},
      {"at, %tid.x, 96", "at, %tid.x, 64", "this warp reaches only lanes 32 to 63"},
      {"@first_warp tcgen05.dealloc", "//", "still allocated"},
      {"@first_warp tcgen05.alloc",
       "@first_warp tcgen05.alloc.cta_group::1.sync.aligned.b32 [slot], 512; @first_warp tcgen05.alloc",
       "waits for good for more tensor memory"},
  }));
  const Outcome outcome = resident_product(replaced(kResidentProduct, part, with), recorded_forms("tcgen05").at(0), 0);
  std::string details;
  for (const Fault& fault : outcome.faults) details += fault.detail + "\n";
  CHECK_THAT(details, Catch::Contains(words));
}

}  // namespace
}  // namespace tile_verify::ptx::matrices
