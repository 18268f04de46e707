#include "simulator/simulator.hpp"
#include "simulator/tensor_map.hpp"
#include "tests/compiled.hpp"
#include "tests/harness.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx::testing {
namespace {

constexpr int kDepth = 4 * 64 - 8;  // The last tile runs past the end, and is filled with zeros.

int whole_number(int line, int k) { return (line * line + 3 * k + line * k) % 7 - 3; }

std::vector<std::uint16_t> halves(int first_line, int lines) {
  constexpr std::uint16_t kCodes[] = {0xC200, 0xC000, 0xBC00, 0, 0x3C00, 0x4000, 0x4200};
  std::vector<std::uint16_t> codes(static_cast<std::size_t>(lines) * kDepth);
  for (int i = 0; i < lines * kDepth; ++i) codes[i] = kCodes[whole_number(first_line + i / kDepth, i % kDepth) + 3];
  return codes;
}

simulator::TensorMap map_of(simulator::Address address, std::uint64_t lines, std::uint32_t lines_in_a_box) {
  const std::uint64_t extents[] = {kDepth, lines};
  const std::uint64_t stride = std::uint64_t{2} * kDepth;
  const std::uint32_t box[] = {64, lines_in_a_box};
  const std::uint32_t steps[] = {1, 1};
  return simulator::tiled_tensor_map({/*f16*/ 6, 2, address, extents, &stride, box, steps, 0, /*128 bytes*/ 3}).value();
}

struct Product {
  std::vector<float> c = std::vector<float>(std::size_t{128} * 64);
  std::vector<Fault> faults;
};

Product run_pipeline(int defect) {
  static const auto module =
      std::make_shared<const Module>(compiled("pipeline.cu", {"-arch=sm_90a", "-lineinfo"}), "pipeline.ptx");
  std::vector<std::uint16_t> a = halves(0, 128);
  std::vector<std::uint16_t> b = halves(200, 64);
  Product product;
  simulator::Simulator gpu(simulator::gpu_for("sm_90"));
  const auto allocated = [&](std::size_t index, auto& values) {
    gpu.allocate({std::string(1, "abc"[index]), simulator::spaced_address(index), values.size() * sizeof(values[0]),
                  reinterpret_cast<std::uint8_t*>(values.data()), nullptr, index < 2});
    return simulator::spaced_address(index);
  };
  const struct {
    simulator::TensorMap a;
    simulator::TensorMap b;
    simulator::Address c;
    int tiles;
  } parameters{map_of(allocated(0, a), 128, 64), map_of(allocated(1, b), 64, 32), allocated(2, product.c), 4};
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(&parameters);
  gpu.launch(simulator::Kernel({module}, fmt::format("pipeline<{}>", defect)),
             {.shape = {{2, 1, 1}, {160, 1, 1}, 50 << 10}, .parameters = Bytes(bytes, bytes + 268)});
  for (simulator::Finding& finding : gpu.take_findings()) product.faults.push_back(std::move(finding.fault));
  return product;
}

std::string listed(const std::vector<Fault>& faults) {
  std::string text;
  for (const Fault& fault : faults)
    text += fmt::format("{} at {}: {}\n", name_of(fault.kind), fault.source, fault.detail);
  return text;
}

TEST_CASE("a pipelined matmul with a cluster, tensor copies and wgmma is right, and has no fault") {
  const Product product = run_pipeline(0);
  CHECK(listed(product.faults).empty());
  std::vector<float> expected(product.c.size());
  for (int i = 0; i < 128 * 64; ++i) {
    for (int k = 0; k < kDepth; ++k)
      expected[i] += static_cast<float>(whole_number(i / 64, k) * whole_number(200 + i % 64, k));
  }
  CHECK((product.c == expected));
}

TEST_CASE("each defect planted in that pipeline is named") {
  const auto [defect, words] = GENERATE(table<int, std::string>({
      {1, "no wait for the copy comes before this access (cp.async.bulk.tensor"},
      {2, "it waits for good for the mbarrier at byte"},
      {3, "no wait for this read comes before that (cp.async.bulk.tensor"},
      {4, "no wait for this read comes before that (cp.async.bulk.tensor"},
      {5, "expects 16400 bytes (mbarrier.arrive.expect_tx.shared.b64 at pipeline.cu:"},
      {6, "expects 8192 bytes"},
      {7, "its phase 0 has had 0 of 2 arrivals"},
      {8, "it uses an accumulator of wgmma.mma_async"},
      {9, "with no fence.proxy.async between (st.shared"},
      {10, "no wait for this read comes before that (st.shared"},
      {11, "no mbarrier.init comes before it"},
      {12, "owns this memory, and exits without waiting"},
  }));
  INFO("defect " << defect);
  CHECK_THAT(listed(run_pipeline(defect).faults), Catch::Contains(words));
}

}  // namespace
}  // namespace tile_verify::ptx::testing
