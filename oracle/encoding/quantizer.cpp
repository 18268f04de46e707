// What can be encoded, and by which recipes.
#include "encoding/quantizer.hpp"

#include <tile_verify/refusal.hpp>

#include <algorithm>

#include "encoding/codes.hpp"
#include "model/parts.hpp"
#include "model/tensor.hpp"
#include "support/integers.hpp"
#include "support/text.hpp"

namespace tile_verify::encoding {
namespace {

const Encoded* computed_side(const Quantizer& q, const Side& side) {
  const Encoded* tensor = side_tensor(side);
  return tensor != nullptr && q.is_output(tensor->codes.buffer) ? tensor : nullptr;
}

// These give an empty text where all is well.

std::string_view objection_to_codes(const Quantizer& q) {
  const Type type = q.target.codes.type;
  if (q.target.codebook) return "a codebook cannot be encoded: its quantizers search, each in its own way";
  if (model::is_gathered(q.target)) return R"(codes with "fields" or a "lookup" cannot be encoded)";
  if (type == Type::E8M0 || type == Type::I64) return "e8m0 is for scales and i64 for indices; neither holds values";
  if (q.target.zero && !is_integer(type)) return "only an integer type has a zero point";
  if (q.target.high && !q.is_output(q.target.high->buffer)) return R"(its "high" bits must lie in an output)";
  return {};
}

std::string_view objection_to_sides(const Quantizer& q) {
  const Encoded* scale = q.computed_scale();
  const Encoded* bias = q.computed_bias();
  bool others_are_given = true;
  const auto note = [&](const Encoded& encoded, const model::Path&, std::size_t depth) {
    others_are_given &= depth == 0 || &encoded == scale || &encoded == bias || !q.is_output(encoded.codes.buffer);
  };
  model::for_each_encoded(q.target, {}, 0, note);
  if (!others_are_given) return "only a first scale and a bias can be computed; zero points and outer scales are given";
  if (scale == nullptr) return bias != nullptr || q.sum ? "a bias or a sum is computed only beside a scale" : "";
  if (q.target.scales.size() > 1 || q.target.divisor || (q.target.bias && bias == nullptr))
    return R"(beside a computed scale, a global one goes in that scale's own "scales" or "divisor")";
  if (is_integer(scale->codes.type) || scale->codebook || scale->high || scale->zero || scale->bias || scale->lookup)
    return "a computed scale has a float type, and no codebook, lookup, zero point or bias";
  if (bias != nullptr && (is_integer(bias->codes.type) || has_decoding(*bias)))
    return "a computed bias has a float type, and no decoding";
  if (q.sum && (is_integer(q.sum->type) || !q.is_output(q.sum->buffer))) return "a sum is a float in an output";
  return {};
}

std::string_view objection_to_recipe(const Quantizer& q, const Recipe& recipe) {
  const CodeType codes(q.target);
  const Encoded* scale = q.computed_scale();
  if (recipe.rounding >= Rounding::AddHalf && !codes.is_integer())
    return "adding a half rounds only to an integer type";
  if (recipe.overflow == Overflow::Symmetric && !codes.is_integer()) return R"("symmetric" is for integer types)";
  if (recipe.overflow == Overflow::Ieee && !codes.has_nan()) return R"("ieee" needs a type that has NaN)";
  if (recipe.apply == Apply::TargetOverAbsmax && (scale == nullptr || recipe.has_power_scale()))
    return R"("target_over_absmax" needs a computed scale that is not a power of two)";
  if (scale == nullptr) return {};
  if (scale->codes.type == Type::E8M0 && !recipe.has_power_scale())
    return R"(an e8m0 scale is "floor_power" or "ceil_power")";
  if ((recipe.scale == ScaleRule::Range) != (q.computed_bias() != nullptr))
    return R"(the scale "range" and a computed bias go together)";
  if (!(recipe.target > 0)) return R"("target" must be above 0)";
  if (!(recipe.least_absmax <= recipe.most_absmax)) return R"("least_absmax" is above "most_absmax")";
  return {};
}

void refuse_if(std::string_view place, std::string_view objection) {
  if (!objection.empty()) throw Refused(Refusal::Malformed, std::string(place), std::string(objection));
}

}  // namespace

bool Quantizer::is_output(BufferId buffer) const { return std::ranges::count(outputs, buffer) > 0; }

const Encoded* Quantizer::computed_scale() const {
  return target.scales.empty() ? nullptr : computed_side(*this, target.scales[0]);
}

const Encoded* Quantizer::computed_bias() const { return target.bias ? computed_side(*this, *target.bias) : nullptr; }

Case Quantizer::destination() const {
  Case c{.space = source.space, .buffers = source.buffers, .operand = {target, source.output.layout->window}};
  for (BufferId output : outputs) c.buffer(output).use = BufferUse::Writable;
  return c;
}

void check_description(const Quantizer& q) {
  Index cells = 1;
  for (const Axis& axis : q.source.space.axes) cells = saturating_mul(cells, axis.extent);
  if (cells > kMaxCells)
    throw Refused(Refusal::TooLarge, "space",
                  count_text(cells, "cell") + "; a quantizer's limit is " + count_text(kMaxCells));
  refuse_if("output", objection_to_codes(q));
  refuse_if("output", objection_to_sides(q));
  refuse_if("output.recipe", objection_to_recipe(q, q.recipe));
  if (q.source.contract.scale_codes) refuse_if("contract.scale_codes", "this is for a kernel that reads scales");
  if (q.source.output.masked == Masked::CodeZero) refuse_if("output.masked", R"(this is "zero" or "untouched")");
}

bool suits(const Quantizer& q, const Recipe& recipe) { return objection_to_recipe(q, recipe).empty(); }

}  // namespace tile_verify::encoding
