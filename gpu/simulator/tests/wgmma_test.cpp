#include "tests/harness.hpp"
#include "tests/matrices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

namespace tile_verify::ptx::matrices {
namespace {

std::string kernel_for(const std::string& form, bool is_packed, bool may_transpose) {
  return fmt::format(R"(.version 8.0 .target sm_90a .address_size 64
.entry k(.param .u64 factors, .param .u64 sums) {{
  .reg .b64 from, mine, a, b; .reg .b32 d<4>; .reg .pred p;
  .shared .align 16 .b8 tiles[2304]; .shared .align 8 .b64 bar;
  ld.param.u64 from, [factors]; ld.param.u64 mine, [sums]; mad.wide.u32 mine, %tid.x, 16, mine;
  setp.eq.u32 p, %tid.x, 0; @p mbarrier.init.b64 [bar], 1; bar.sync 0; @p mbarrier.arrive.expect_tx.b64 _, [bar], 2304;
  @p cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tiles], [from], 2304, [bar];
  again: mbarrier.try_wait.parity.b64 p, [bar], 0; @!p bra again;
  mov.u64 a, tiles; bfe.u64 a, a, 4, 14; or.b64 a, a, 0x1000080000; add.u64 b, a, 128;
  ld.v4.b32 {{d0, d1, d2, d3}}, [mine];
  wgmma.fence.sync.aligned;
  wgmma.mma_async.sync.aligned.{} {{d0, d1{}}}, a, b, 1, 1, 1{};
  wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
  st.v4.b32 [mine], {{d0, d1, d2, d3}};
}})",
                     form, is_packed ? "" : ", d2, d3", may_transpose ? ", 0, 0" : "");
}

Matrix group_product(const RecordedForm& form, int trial) {
  const int size = room_of(form.parts[2]) / 8;
  const int sum_size = room_of(form.parts[1]) / 8;
  Bytes factors;
  append_unswizzled(factors, drawn(form.parts[2], trial, 0, 64, 32 / size), size);
  append_unswizzled(factors, drawn(form.parts[3], trial, 1, 8, 32 / size), size);
  Matrix matrix = drawn(form.parts[1], trial, 2, 64, 8);
  Bytes sums(std::size_t{128} * 16);
  const auto place = [&](int i) {
    const int row = i / 8;
    return &sums[16 * (row / 16 * 32 + row % 8 * 4 + i % 8 / 2) + sum_size * (row / 8 % 2 * 2 + i % 2)];
  };
  for (int i = 0; i < 512; ++i) std::memcpy(place(i), &matrix[i / 8][i % 8], sum_size);
  const PtxResult result = launch_ptx(kernel_for(form.text, sum_size == 2, size == 2), "k", {.block = {128}},
                                      {ptx_input(factors), ptx_output(sums)});
  REQUIRE(result.faults.empty());
  for (int i = 0; i < 512; ++i) std::memcpy(&matrix[i / 8][i % 8], place(i), sum_size);
  return matrix;
}

TEST_CASE("a warpgroup's products have the bits that the mmasim package gives") {
  const std::vector<RecordedForm> forms = recorded_forms("wgmma");
  REQUIRE(forms.size() == 12);
  for (const RecordedForm& form : forms) {
    std::uint64_t digest = 0;
    for (int trial = 0; trial < kTrials; ++trial)
      digest = digest_with(digest, group_product(form, trial), form.parts[1]);
    INFO(form.text);
    CHECK(digest == form.digest);
  }
}

}  // namespace
}  // namespace tile_verify::ptx::matrices
