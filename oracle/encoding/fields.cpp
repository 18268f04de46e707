#include "encoding/fields.hpp"

#include <algorithm>
#include <cmath>

namespace tile_verify::encoding {
namespace {

// Of an approximate recipe: three steps of 2 ulp each, and a logarithm whose result has lost 7 bits to its whole part.
constexpr double kQuotientSlack = 0x1p-20;
constexpr double kLogarithmSlack = 0x1p-16;
constexpr float kLeastPower = 0x1p-127F;

float power_at_least(float value) {
  const float below = std::ldexp(1.0F, std::ilogb(value));
  return below == value ? value : 2 * below;
}

bool is_subnormal(float value) { return std::fpclassify(value) == FP_SUBNORMAL; }

// What a group's scale is made from.
struct Extremes {
  float spread = 0;  // The largest magnitude, with its sign for SignedMax; for Range, the maximum less the minimum.
  float minimum = 0;
  bool has_nan = false;
  bool has_subnormal = false;

  Extremes(const Recipe& recipe, const Group& group) {
    float signed_max = 0;
    float maximum = -HUGE_VALF;
    minimum = HUGE_VALF;
    for (const Cell& cell : group.cells) {
      if (std::abs(cell.value) > std::abs(signed_max)) signed_max = cell.value;
      maximum = std::fmax(maximum, cell.value);
      minimum = std::fmin(minimum, cell.value);
      has_nan |= std::isnan(cell.value);
      has_subnormal |= is_subnormal(cell.value);
    }
    spread = std::clamp(recipe.scale == ScaleRule::Range ? maximum - minimum : std::abs(signed_max),
                        recipe.least_absmax, recipe.most_absmax);
    if (recipe.scale == ScaleRule::SignedMax) spread = -std::copysign(spread, signed_max);
    // A clamp would hide an infinity.
    if (std::isinf(signed_max) || minimum > maximum) spread = HUGE_VALF;
  }
};

class GroupEncoder {
 public:
  GroupEncoder(const Quantizer& q, const Recipe& recipe, const Group& group, const Readback* got)
      : q_(q), recipe_(recipe), group_(group), codes_(q.target), scale_tensor_(q.computed_scale()) {
    if (scale_tensor_ != nullptr) add_scale(Extremes(recipe, group), got);
  }

  float scale() const { return scale_tensor_ != nullptr ? scale_ : group_.cells[0].given.scale; }

  std::vector<Field> finish() && {
    fields_.reserve(group_.cells.size() + 3);
    for (const Cell& cell : group_.cells) add_code(cell);
    if (q_.sum) add_sum();
    return std::move(fields_);
  }

 private:
  double slack() const { return recipe_.approximate ? kQuotientSlack : 0; }
  bool flushes() const { return q_.source.contract.flushed_subnormals; }

  // A scale, bias or sum is rounded as a cast does it, except that fp8 saturates.
  static std::uint32_t side_code(CodeType type, double value) {
    return type.code_of(value, Rounding::NearestEven, type.bits() > 8 ? Overflow::Ieee : Overflow::Saturate);
  }

  Field& add_side(Part part, const Tensor& tensor, Index index, float value, double one_end, double other_end) {
    const CodeType type(tensor.type);
    const auto [least, most] =
        std::minmax({type.value_of(side_code(type, one_end)), type.value_of(side_code(type, other_end))});
    return fields_.emplace_back(Field{part, group_.cells.data(), &tensor, index, type, side_code(type, value), value,
                                      is_judged_, true, least, most});
  }

  // The scale as it goes to be stored: after the outer scales are taken out of it, and before its own rounding.
  float scale_to_store(float spread) const {
    const Given& given = group_.cells[0].given;
    float scale = recipe_.scale == ScaleRule::AbsmaxTimes ? spread * (1 / recipe_.target) : spread / recipe_.target;
    if (recipe_.scale == ScaleRule::FloorPower && std::isfinite(spread) && spread != 0)
      scale = std::ldexp(1.0F, std::ilogb(spread) - std::ilogb(recipe_.target));
    scale = scale * given.divisor / given.scale;
    scale = std::copysign(std::max(std::abs(scale), recipe_.least_scale), scale);
    const CodeType type(scale_tensor_->codes.type);
    const bool is_zero = scale == 0 || type.value_of(side_code(type, scale)) == 0;
    if (is_zero && recipe_.scale_of_zero != 0) scale = recipe_.scale_of_zero;
    return recipe_.has_power_scale() && std::isfinite(scale) ? power_at_least(std::max(scale, kLeastPower)) : scale;
  }

  void add_scale(const Extremes& extremes, const Readback* got) {
    spread_ = extremes.spread;
    float stored = scale_to_store(spread_);
    is_judged_ = std::isfinite(stored) && !(extremes.has_nan && recipe_.nan == NanRule::Any) &&
                 !(flushes() && (extremes.has_subnormal || (spread_ != 0 && is_subnormal(stored))));
    const double play = recipe_.approximate && recipe_.has_power_scale() ? kLogarithmSlack : slack();
    const Field field = add_side(Part::Scale, scale_tensor_->codes, group_.scale_index, stored,
                                 scale_to_store(static_cast<float>(spread_ * (1 - play))),
                                 scale_to_store(static_cast<float>(spread_ * (1 + play))));
    if (recipe_.stored_scale || recipe_.has_power_scale()) {
      const bool follows_kernel = got != nullptr && is_judged_ && field.accepts(got->code_of(field));
      stored = static_cast<float>(field.type.value_of(follows_kernel ? got->code_of(field) : field.code));
    }
    scale_ = stored * group_.cells[0].given.scale / group_.cells[0].given.divisor;
    if (const Encoded* bias = q_.computed_bias()) {
      bias_ = extremes.minimum;
      add_side(Part::Bias, bias->codes, group_.bias_index, bias_, bias_, bias_);
    }
  }

  // The quotient is `value * factor`, which a kernel may fuse with what it adds next.
  struct Product {
    float value;
    float factor;
  };

  Product product_of(float value, float scale) const {
    if (scale == 0) return {value, 0};
    switch (recipe_.apply) {
      case Apply::Reciprocal: return {value, 1 / scale};
      case Apply::TargetOverAbsmax: return {value, spread_ == 0 ? 0 : recipe_.target / spread_};
      case Apply::Multiply: return {value, scale};
      case Apply::Divide: break;
    }
    return {value / scale, 1};
  }

  std::uint32_t code_of(Product product, float zero) const {
    const float quotient = product.value * product.factor;
    double value = quotient;
    if (recipe_.rounding == Rounding::AddHalf) {
      value = std::floor(quotient + (zero + 0.5F));
    } else if (recipe_.rounding == Rounding::AddHalfFused) {
      value = std::floor(std::fma(product.value, product.factor, zero + 0.5F));
    } else if (codes_.is_integer()) {
      value = rounded(quotient, recipe_.rounding) + zero;
    }
    return codes_.code_of(value, recipe_.rounding, recipe_.overflow);
  }

  void add_code(const Cell& cell) {
    const bool is_computed = scale_tensor_ != nullptr;
    const float scale = is_computed ? scale_ : cell.given.scale;
    const float value = is_computed ? cell.value - bias_ : (cell.value - cell.given.bias) * cell.given.divisor;
    const Product product = product_of(value, scale);
    const float quotient = product.value * product.factor;
    Field field{Part::Code, &cell, &q_.target.codes, cell.code_index, codes_, code_of(product, cell.given.zero),
                quotient};
    const bool is_flat = is_computed && spread_ == 0;
    // Under a subnormal scale, a reciprocal overflows where a division does not.
    field.is_judged = is_judged_ && (std::isnormal(scale) || is_flat) && !(flushes() && is_subnormal(cell.value)) &&
                      !(std::isnan(quotient) && (recipe_.nan == NanRule::Any || !codes_.has_nan()));
    field.any_zero_sign = q_.source.contract.any_zero_sign || is_flat;
    field.least = field.most = codes_.value_of(field.code);
    if (recipe_.approximate) widen(field, cell.given.zero);
    fields_.push_back(field);
  }

  void widen(Field& field, float zero) const {
    for (double factor : {1 - kQuotientSlack, 1 + kQuotientSlack}) {
      const double value = codes_.value_of(code_of({static_cast<float>(field.from * factor), 1}, zero));
      field.least = std::fmin(field.least, value);
      field.most = std::fmax(field.most, value);
    }
  }

  // A sum of inputs is a float's, in any order. A sum of codes is exact, and is then multiplied by the scale.
  void add_sum() {
    const bool of_inputs = recipe_.sum == SumRule::Inputs;
    double sum = 0;
    double error = 0;
    for (const Field& field : fields_) {
      if (field.part != Part::Code) continue;
      const double term = of_inputs ? field.cell->value : codes_.value_of(field.code);
      sum += term;
      error += of_inputs ? std::abs(term) * 0x1p-23 * double(group_.cells.size()) : field.most - field.least;
      is_judged_ &= field.is_judged;
    }
    if (!of_inputs) {
      sum = static_cast<float>(sum) * scale_;
      error = error * std::abs(scale_) + std::abs(sum) * slack();
    }
    is_judged_ &= error * 0x1p23 < std::numeric_limits<float>::max();
    add_side(Part::Sum, *q_.sum, group_.sum_index, static_cast<float>(sum), sum - error, sum + error);
  }

  const Quantizer& q_;
  const Recipe& recipe_;
  const Group& group_;
  CodeType codes_;
  const Encoded* scale_tensor_;
  float spread_ = 0;
  float scale_ = 1;
  float bias_ = 0;
  bool is_judged_ = true;
  std::vector<Field> fields_;
};

}  // namespace

bool Field::accepts(std::uint32_t got) const {
  if (!is_judged || got == code) return true;
  const double value = type.value_of(got);
  if (std::isnan(value)) return std::isnan(type.value_of(code));
  return value >= least && value <= most && (value != 0 || any_zero_sign || least != most);
}

std::vector<Field> fields_of(const Quantizer& q, const Recipe& recipe, const Group& group, const Readback* got) {
  return GroupEncoder(q, recipe, group, got).finish();
}

float scale_of(const Quantizer& q, const Group& group) { return GroupEncoder(q, q.recipe, group, nullptr).scale(); }

}  // namespace tile_verify::encoding
