// Writes chosen values into an input of any format: it picks the scales and zero points, and then the nearest codes.
// A probe only aims. The reference decodes what was written, so a miss makes a bound looser, never a verdict wrong.
#pragma once

#include <tile_verify/consumer.hpp>

#include <functional>

#include "generator/choices.hpp"

namespace tile_verify::probes {

enum class Scales : std::uint8_t {
  Ones,         // And no bias.
  PowersOfTwo,  // With small whole zero points and biases, so that decoding is exact.
  Ordinary,     // Of full precision, such that a Range's `spread` becomes about 1.
};

// What a code minus its zero point can be: a value in steps, each as large as its scale.
struct Range {
  double least = 0;
  double most = 0;
  double spread = 1;  // The standard deviation of ordinary data.
  double step = 1;    // Under Scales::Ones: the product of the constant scales.

  double middle() const { return least < 0 ? 0 : most / 2; }
};

// For each cell of an input's space, by its row-major index.
using StepsOfCell = std::function<double(Index cell)>;

class Painter {
 public:
  // Only buffers that are `writable` change, and only where an unmasked cell reads them.
  Painter(ConsumerCase& c, std::vector<BufferId> writable, Choices& choices)
      : case_(c), writable_(std::move(writable)), choices_(choices) {}

  const ConsumerCase& consumer_case() const { return case_; }
  Choices& choices() { return choices_; }
  Range range_of(const Input& input) const;

  void paint(const Input& input, Scales scales, const StepsOfCell& steps);
  // The nearest codes to these values, which may be infinite. Any scale is 1.
  void put(const Input& input, const std::function<double(Index cell)>& value_of);
  void paint_normal(const Input& input);
  // Every finite code of a narrow type is as likely as any other.
  void paint_any_codes(const Input& input, Scales scales);

 private:
  ConsumerCase& case_;
  std::vector<BufferId> writable_;
  Choices& choices_;
};

// Close to the standard normal distribution, and the same on every platform.
double draw_normal(Choices& choices);

// Below `count`; often an end, or next to a multiple of a power of two.
Index draw_place(Index count, Choices& choices);

}  // namespace tile_verify::probes
