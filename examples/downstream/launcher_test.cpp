#include <tile_verify/builder.hpp>
#include <tile_verify/on_device.hpp>

#include <iostream>

using namespace tile_verify;

void launch_widen(const std::int8_t* codes, float* values, long long count);

int main() {
  const auto shapes = [](Draw& draw) {
    CaseBuilder builder({{"i", draw.between(1, 500)}});
    return builder.random("codes", draw.seed()).operand("codes", Type::I8).build();
  };
  const auto launch = [](const Case& c, const DeviceBuffers& buffers) {
    launch_widen(buffers.input<std::int8_t>("codes"), buffers.output<float>(), c.space.cells());
  };
  const Verdict verdict = check(shapes, on_device(launch), {.cases = 100});
  std::cout << verdict;
  return verdict.passed ? 0 : 1;
}
