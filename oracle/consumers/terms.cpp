#include "consumers/terms.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <limits>

#include "consumers/rounding.hpp"
#include "model/box.hpp"
#include "model/text.hpp"

namespace tile_verify::consumer {
namespace {

// The weight of the lowest bit that is set. Magnitudes are compared as integers, so that loops over this vectorise.
float grain_of(float magnitude) {
  const auto bits = std::bit_cast<std::int32_t>(magnitude);
  const auto above = std::bit_cast<float>(bits & (bits - 1) & -static_cast<std::int32_t>((bits & 0x7FFFFF) != 0));
  constexpr auto kMost = std::bit_cast<std::int32_t>(kGrainOfZero);
  return std::bit_cast<float>(
      std::min(std::bit_cast<std::int32_t>(magnitude - above) | (bits == 0 ? kMost : 0), kMost));
}

// A step of the decoding, at every cell.
struct Step {
  std::vector<float> magnitude;
  std::vector<float> grain;
  int addends = 1;
  int roundings = 1;  // A code or a number may itself be rounded to the kernel's type.
  double gain = 1;    // The most by which later steps can magnify an underflow.

  explicit Step(std::vector<float> values) : magnitude(std::move(values)), grain(magnitude.size()) {
    auto most = std::bit_cast<std::int32_t>(1.0F);
    for (std::size_t i = 0; i < grain.size(); ++i) {
      magnitude[i] = std::abs(magnitude[i]);
      grain[i] = grain_of(magnitude[i]);
      most = std::max(most, std::bit_cast<std::int32_t>(magnitude[i]));
    }
    gain = std::bit_cast<float>(most);
  }

  void add(const Step& other) {
    for (std::size_t i = 0; i < grain.size(); ++i) {
      magnitude[i] += other.magnitude[i];
      grain[i] = std::min(grain[i], other.grain[i]);
    }
    addends += other.addends;
    roundings += other.roundings + 1;
    gain += other.gain;
  }

  void multiply(const Step& other) {
    for (std::size_t i = 0; i < grain.size(); ++i) {
      const bool zero = magnitude[i] == 0 || other.magnitude[i] == 0;
      magnitude[i] *= other.magnitude[i];
      grain[i] = zero ? kGrainOfZero : std::min(grain[i] * other.grain[i], kGrainOfZero);
    }
    addends *= other.addends;
    roundings += other.roundings + 1;
    gain *= other.gain;
  }
};

Step step_of(const Case& c, const Encoded& encoded, std::vector<float> plain_values);

Encoded undecoded(const Encoded& encoded) {
  return {.codes = encoded.codes,
          .high = encoded.high,
          .codebook = encoded.codebook,
          .fields = encoded.fields,
          .lookup = encoded.lookup};
}

Step step_of(const Case& c, const Side& side) {
  const Encoded* tensor = side_tensor(side);
  if (tensor == nullptr) return Step(values_of(c, side));
  return step_of(c, *tensor, values_of(c, Side(undecoded(*tensor))));
}

// Only that of a power of two is exact. What cancels in the divisor leaves it an error of its own magnitude.
Step reciprocal_of(const Case& c, const Side& divisor) {
  const Step whole = step_of(c, divisor);
  std::vector<float> values = values_of(c, divisor);
  for (float& value : values) value = value == 0 ? 0 : 1 / value;
  Step reciprocal(std::move(values));
  for (std::size_t i = 0; i < whole.grain.size(); ++i) {
    if (whole.magnitude[i] == 0 || whole.magnitude[i] == whole.grain[i]) continue;
    reciprocal.magnitude[i] *= std::max(1.0F, whole.magnitude[i] * reciprocal.magnitude[i]);
    reciprocal.grain[i] = 0;
  }
  reciprocal.roundings += whole.roundings + 4;  // An approximate division is off by up to 2 ulp.
  return reciprocal;
}

Step step_of(const Case& c, const Encoded& encoded, std::vector<float> plain_values) {
  Step step(std::move(plain_values));
  if (encoded.zero) step.add(step_of(c, *encoded.zero));
  for (const Side& scale : encoded.scales) step.multiply(step_of(c, scale));
  if (encoded.divisor) step.multiply(reciprocal_of(c, *encoded.divisor));
  if (encoded.bias) step.add(step_of(c, *encoded.bias));
  return step;
}

void require_finite(const ConsumerCase& c, const NamedInput& named, std::span<const float> values) {
  const auto found = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
  if (found == values.end()) return;
  const Space& space = named.input.space;
  const Coords x = model::cell_at(space, found - values.begin());
  throw Refused(
      Refusal::Malformed, fmt::format("{}.{}", operation_name(c), named.name),
      fmt::format("its value at {} is {}, and a reference needs finite inputs", model::cell_text(space, x), *found));
}

std::vector<float> errors_of(const Step& step, const Rounding& operands) {
  // The oracle rounds too. The last factor pays for the magnitudes, which are themselves f32.
  const double relative = std::expm1(drift(operands.unit + kF32Rounding.unit, step.roundings)) * (1 + 0x1p-10);
  const double absolute = 2 * step.roundings * operands.tiny * step.gain;
  std::vector<float> errors(step.grain.size());
  for (std::size_t i = 0; i < errors.size(); ++i) {
    const double magnitude = step.magnitude[i];
    if (operands.holds(magnitude, step.grain[i])) continue;
    const double error = relative * magnitude + absolute;
    errors[i] = magnitude + error <= operands.largest ? float(error) : std::numeric_limits<float>::infinity();
  }
  return errors;
}

std::vector<float> lifts_of(const Encoded& encoded, std::span<const float> codes) {
  const Type type = encoded.codes.type;
  if ((type != Type::E4M3 && type != Type::E5M2) || encoded.codebook) return {};
  const float least_normal = type == Type::E4M3 ? 0x1p-6F : 0x1p-14F;
  std::vector<float> lifts(codes.size());
  std::ranges::transform(codes, lifts.begin(),
                         [&](float code) { return code == 0 ? 1 : std::max(least_normal / std::abs(code), 1.0F); });
  return lifts;
}

}  // namespace

Terms terms_of(const ConsumerCase& c, const NamedInput& named) {
  const Case whole = case_of(c, named.input);
  std::vector<float> values = values_of(whole);
  require_finite(c, named, values);
  Case plain = whole;
  plain.operand.values = undecoded(whole.operand.values);
  std::vector<float> codes = plain.operand == whole.operand ? values : values_of(plain);
  std::vector<float> lifts =
      c.precision.fp8_tensor_cores ? lifts_of(whole.operand.values, codes) : std::vector<float>();
  Step step = step_of(whole, whole.operand.values, std::move(codes));
  std::vector<float> errors = errors_of(step, rounding_of(c.precision.operands));
  return {std::move(values), std::move(step.magnitude), std::move(step.grain), std::move(errors),
          step.addends,      step.roundings - 1,        std::move(lifts)};
}

}  // namespace tile_verify::consumer
