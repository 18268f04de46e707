#include "tests/compiled.hpp"
#include "tests/harness.hpp"

namespace tile_verify::ptx::testing {
namespace {

std::vector<float> small_integers(int count, int seed) {
  std::vector<float> values(count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<float>((i * i + seed * i) % 11 - 5);
  return values;
}

TEST_CASE("wmma multiplies matrices of every type, shape and layout, if their rows are aligned") {
  static const std::string text = compiled("wmma.cu", {"-arch=sm_80"});
  const auto [entry, m, n, k] = GENERATE(table<const char*, int, int, int>({{"f16_square", 16, 16, 16},
                                                                            {"f16_tall", 32, 8, 16},
                                                                            {"bf16_wide", 8, 32, 16},
                                                                            {"tf32_square", 16, 16, 8},
                                                                            {"s8_wide", 8, 32, 16},
                                                                            {"f64_small", 8, 8, 4}}));
  const std::vector<float> a = small_integers(m * k, 1);
  const std::vector<float> b = small_integers(k * n, 2);
  const std::vector<float> c = small_integers(m * n, 3);
  std::vector<float> expected = c;
  for (int i = 0; i < m * n * k; ++i) expected[i / k] += a[i / k / n * k + i % k] * b[i % k * n + i / k % n];
  std::vector<float> d(c.size());
  const auto faults_with = [&, name = entry](int stride) {
    return launch_ptx(text, name, {.block = {32}}, {ptx_input(a), ptx_input(b), ptx_input(c), ptx_output(d), stride})
        .faults;
  };
  INFO(entry);
  CHECK(faults_with(48).empty());
  CHECK(d == expected);
  CHECK(faults_with(47).at(0).kind == FaultKind::Misaligned);
}

}  // namespace
}  // namespace tile_verify::ptx::testing
