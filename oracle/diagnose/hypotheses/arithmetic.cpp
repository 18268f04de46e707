// The right numbers are put together, or rounded, in another way.
#include <fmt/format.h>

#include <cmath>

#include "diagnose/words.hpp"
#include "expect/contract.hpp"
#include "hypotheses/hypothesis.hpp"
#include "model/decode.hpp"
#include "model/floats.hpp"

namespace tile_verify::diagnosis {
namespace {

using Formula = std::function<float(const Terms&)>;

bool only_zero_sign_differs(OutputType type, const Sample& sample) {
  return sample.expected != sample.actual && model::output_value(type, sample.expected) == 0 &&
         model::output_value(type, sample.actual) == 0;
}

// For the operand alone, and for its side tensors as well where they have steps of their own.
void add_formula(Hypotheses& list, Cause cause, Depth depth, const std::string& reason, const Formula& formula) {
  const auto operand_alone = [&c = list.of(), formula](const Encoded& encoded, const Terms& terms) {
    return &encoded == &c.operand.values ? formula(terms) : terms.value();
  };
  list.add_misread(cause, reason, {.value = operand_alone}, depth);
  list.add_misread(cause, reason, {.value = [formula](const Encoded&, const Terms& terms) { return formula(terms); }},
                   depth);
}

float scaled_in_turn(float v, std::span<const float> scales) {
  for (float scale : scales) v *= scale;
  return v;
}

void add_orders(Hypotheses& list) {
  const auto add = [&](const std::string& reason, const Formula& formula) {
    add_formula(list, Cause::OrderOfOperations, Depth::Mechanism, reason, formula);
  };
  const auto fuses = [](const Terms& t) { return t.bias && !t.scales.empty() && !t.divisor; };
  add("the scales were applied one by one, not multiplied together first",
      [](const Terms& t) { return t.biased(t.divided(scaled_in_turn(t.centred(), t.scales))); });
  add("the scales were applied one by one, from the last", [](Terms t) {
    std::ranges::reverse(t.scales);
    return t.biased(t.divided(scaled_in_turn(t.centred(), t.scales)));
  });
  add("the scale and the bias were fused into one multiply-add; __fmul_rn and __fadd_rn keep them apart",
      [=](const Terms& t) { return fuses(t) ? std::fma(t.centred(), t.scale(), *t.bias) : t.value(); });
  add("the scales were applied one by one, the last fused with the bias", [=](const Terms& t) {
    if (!fuses(t)) return t.biased(t.divided(scaled_in_turn(t.centred(), t.scales)));
    return std::fma(scaled_in_turn(t.centred(), std::span(t.scales).first(t.scales.size() - 1)), t.scales.back(),
                    *t.bias);
  });
  add("the zero point was scaled on its own: code * scale - zero * scale", [](const Terms& t) {
    return t.zero ? t.biased(t.divided(t.code * t.scale() - *t.zero * t.scale())) : t.value();
  });
  add("the zero point was scaled on its own: fma(code, scale, -zero * scale)", [](const Terms& t) {
    return t.zero ? t.biased(t.divided(std::fma(t.code, t.scale(), -*t.zero * t.scale()))) : t.value();
  });
  add("the division was done as a multiplication by the reciprocal",
      [](const Terms& t) { return t.biased(t.centred() * t.scale() * t.divided(1)); });
  add("the scale was divided by the divisor first",
      [](const Terms& t) { return t.biased(t.centred() * t.divided(t.scale())); });
}

void add_wrong_steps(Hypotheses& list) {
  const auto add = [&](const std::string& reason, const std::function<void(Terms&)>& change) {
    add_formula(list, Cause::WrongStep, Depth::Symptom, reason, [change](Terms terms) {
      change(terms);
      return terms.value();
    });
  };
  const auto with_zero = [](float factor, float offset) {
    return [=](Terms& t) { t.zero = t.zero ? std::optional(*t.zero * factor + offset) : std::nullopt; };
  };
  add("the zero point was not subtracted", [](Terms& t) { t.zero.reset(); });
  add("the zero point was added", with_zero(-1, 0));
  add("the zero point is one too small, as GPTQ stores it", with_zero(1, -1));
  add("the zero point is one too large", with_zero(1, 1));
  add("no scale was applied", [](Terms& t) { t.scales.clear(); });
  const auto first_scale_alone = [&c = list.of()](const Encoded& encoded, Terms t) {
    if (&encoded == &c.operand.values) t.scales.resize(std::min<std::size_t>(t.scales.size(), 1));
    return t.value();
  };
  list.add_misread(Cause::WrongStep, "only the first scale was applied", {.value = first_scale_alone}, Depth::Symptom);
  add("the divisor was not applied", [](Terms& t) { t.divisor.reset(); });
  add("the bias has the wrong sign", [](Terms& t) { t.bias = t.bias ? std::optional(-*t.bias) : std::nullopt; });
  add("the bias was not added", [](Terms& t) { t.bias.reset(); });
  add_formula(list, Cause::WrongStep, Depth::Symptom, "the value was divided by its scale",
              [](const Terms& t) { return t.biased(t.divided(t.centred() / t.scale())); });
}

// The two 16-bit floats round a value, as magnitudes rise with the bits.
struct Neighbours {
  std::uint32_t nearest = 0;
  std::uint32_t toward_zero = 0;
  bool exact = false;
  bool tie = false;
};

Neighbours neighbours_of(OutputType type, float value) {
  const std::uint32_t nearest = model::output_bits(type, value);
  const float rounded = model::output_value(type, nearest);
  if (std::isnan(value) || rounded == value) return {nearest, nearest, true};
  const std::uint32_t below = std::abs(rounded) > std::abs(value) ? nearest - 1 : nearest;
  const double middle = (double{model::output_value(type, below)} + model::output_value(type, below + 1)) / 2;
  return {nearest, below, false, middle == value};
}

void add_roundings(Hypotheses& list) {
  const Case& c = list.of();
  const OutputType type = c.output.type;
  const auto add = [&](std::string_view how, std::function<std::uint32_t(const Neighbours&)> pick) {
    const auto store = [type, pick = std::move(pick)](const Coords&, float value) {
      return pick(neighbours_of(type, value));
    };
    list.add_misread(Cause::Rounding, fmt::format("narrowing to {} {}", name_of(type), how), {.store = store});
  };
  add("truncates, in place of rounding to nearest even", [](const Neighbours& n) { return n.toward_zero; });
  add("rounds ties away from zero, not to even",
      [](const Neighbours& n) { return n.tie ? n.toward_zero + 1 : n.nearest; });
  add("saturates, in place of overflowing to infinity", [type](const Neighbours& n) {
    return std::isinf(model::output_value(type, n.nearest)) ? n.toward_zero : n.nearest;
  });
  const auto narrow = [type](float v) { return model::output_value(type, model::output_bits(type, v)); };
  add_formula(list, Cause::Rounding, Depth::Symptom,
              fmt::format("each step was rounded to {}, not only the last", name_of(type)), [narrow](const Terms& t) {
                return t.biased(narrow(t.divided(narrow(narrow(t.centred()) * narrow(t.scale())))));
              });
  list.add_symptom(
      Cause::Rounding, "every wrong cell is the farther of the two numbers round its exact value",
      [&c, type](const Coords& x, const Sample& sample) {
        Neighbours n{.exact = true};
        replay(c, {.store = [&](const Coords&, float value) { return (n = neighbours_of(type, value)).nearest; }}, x);
        return !n.exact && sample.actual != n.nearest && sample.actual - n.toward_zero <= 1;
      });
  const OutputType other = type == OutputType::F16 ? OutputType::BF16 : OutputType::F16;
  list.add_misread(Cause::WrongType, fmt::format("the output was written as {}", name_of(other)),
                   {.store = [other](const Coords&, float value) { return model::output_bits(other, value); }},
                   Depth::Symptom);
}

}  // namespace

void add_arithmetic_hypotheses(Hypotheses& list) {
  const Case& c = list.of();
  if (has_decoding(c.operand.values)) {
    add_orders(list);
    add_wrong_steps(list);
  }
  if (c.output.type != OutputType::F32) add_roundings(list);
  list.add_symptom(Cause::SignOfZero, "only the sign of zero differs, as after a fused multiply-add or an added +0",
                   [&c](const Coords& x, const Sample& sample) {
                     return only_zero_sign_differs(c.output.type, sample) && !replay(c, {}, x).loads.empty();
                   });
  list.add_symptom(Cause::FlushedSubnormals, "subnormals were flushed to zero, as under -use_fast_math or -ftz=true",
                   [&c](const Coords& x, const Sample& sample) {
                     const Contract flushing{.any_zero_sign = c.contract.any_zero_sign, .flushed_subnormals = true};
                     return sample.actual != sample.expected && excuses(flushing, c, x, sample.actual);
                   });
}

}  // namespace tile_verify::diagnosis
