// Inputs that show how a quantizer rounds. They only aim: the oracle encodes what was written.
#include <algorithm>
#include <cmath>

#include "encoding/fields.hpp"
#include "families/canvas.hpp"
#include "model/box.hpp"
#include "model/paging.hpp"
#include "model/parts.hpp"
#include "quantizer_file.hpp"

namespace tile_verify::quantizers {
namespace {

using encoding::Cell;
using encoding::CodeType;
using encoding::Group;
using encoding::Quantizer;
using family::RoleBuffer;

double draw_fraction(Choices& choices) { return std::ldexp(double(choices.bits() >> 40), -24); }
double with_any_sign(double value, Choices& choices) { return choices.chance(50) ? value : -value; }

std::uint32_t nearest_code(CodeType type, double value) {
  return type.code_of(type.is_integer() ? std::round(value) : value, encoding::Rounding::NearestEven,
                      std::isfinite(value) ? encoding::Overflow::Saturate : encoding::Overflow::Ieee);
}

// What the buffer's "values" allow, beyond ordinary numbers.
struct Extras {
  bool has_extremes = true;  // -0, subnormals, and the largest numbers.
  bool has_nan = true;       // And infinities.
};

// The values of one group.
class GroupAim {
 public:
  GroupAim(const Quantizer& q, const Group& group, Extras extras, Choices choices)
      : q_(q), group_(group), extras_(extras), choices_(choices), input_(q.source.operand.values), codes_(q.target) {}

  std::vector<double> values() && {
    if (q_.computed_scale() != nullptr) return under_computed_scale();
    std::vector<double> values;
    const int special_percent = choices_.one_of({0, 5, 25});
    for (const Cell& cell : group_.cells) {
      const encoding::Given& given = cell.given;
      const double steps = choices_.chance(15) ? past_the_end(given.zero) : draw_steps(given.zero);
      values.push_back(choices_.chance(special_percent) ? special()
                                                        : near(steps * given.scale / given.divisor + given.bias));
    }
    return values;
  }

 private:
  // The nearest input, or one of its two neighbours.
  double near(double value) {
    const std::uint32_t code = nearest_code(input_, value);
    const double moved = input_.value_of(code + choices_.one_of({0U, 0U, 1U, ~0U}));
    return input_.value_of(code) != 0 && std::isfinite(moved) ? moved : input_.value_of(code);
  }

  // A quotient: half way between two codes, on one, or anywhere between.
  double draw_steps(double zero) {
    const auto code = static_cast<std::uint32_t>(choices_.below(Index{1} << codes_.bits()));
    const double one = codes_.value_of(code);
    const double next = codes_.is_integer() ? one + 1 : codes_.value_of((code + 1) & (~0U >> (32 - codes_.bits())));
    const double share = choices_.chance(60) ? 0.5 : choices_.chance(30) ? 0 : draw_fraction(choices_);
    return std::isfinite(one + next) ? std::lerp(one, next, share) - zero : 0;
  }

  double past_the_end(double zero) {
    const double end = choices_.chance(50) ? codes_.most() : std::min(codes_.least(), -1.0);
    return (end - zero) * (1 + std::ldexp(1, static_cast<int>(choices_.between(-9, 3))));
  }

  double special() {
    if (!extras_.has_extremes) return 0;
    const double not_a_number = extras_.has_nan ? choices_.one_of({double{NAN}, HUGE_VAL}) : 0;
    const double subnormal = input_.value_of(static_cast<std::uint32_t>(choices_.between(1, 100)));
    return with_any_sign(choices_.one_of({0.0, subnormal, input_.most(), not_a_number}), choices_);
  }

  // Often the target times a power of two, which makes the scale exact and its ties reachable.
  double draw_spread() {
    const bool is_extreme = extras_.has_extremes && choices_.chance(12);
    const auto power =
        static_cast<int>(is_extreme ? choices_.between(std::ilogb(input_.value_of(1)), std::ilogb(input_.most()))
                                    : choices_.between(-5, 6));
    const double exact = std::ldexp(q_.recipe.target, -std::ilogb(q_.recipe.target));
    const double significand = choices_.chance(50) ? exact : choices_.chance(20) ? 1 : 1 + draw_fraction(choices_);
    return near(std::ldexp(significand, power));
  }

  double snapped(double value) const { return input_.value_of(nearest_code(input_, value)); }

  std::vector<double> under_computed_scale() {
    std::vector<double> values(group_.cells.size());
    if (choices_.chance(6)) {
      for (double& value : values) value = extras_.has_extremes ? with_any_sign(0, choices_) : 0;
      return values;
    }
    const bool has_bias = q_.computed_bias() != nullptr;
    const double spread = draw_spread();
    const double low = has_bias ? snapped(spread * double(choices_.between(-4, 1)) / 4) : -spread;
    const double high = has_bias ? snapped(low + spread) : spread;
    const double extreme = has_bias || choices_.chance(50) ? high : low;
    const encoding::Given& given = group_.cells[0].given;
    Group ends{{{.value = float(extreme), .given = given}}};
    if (has_bias) ends.cells.push_back({.value = float(low), .given = given});
    const double scale = encoding::scale_of(q_, ends);

    // A maximum that misses one lane shows only if the extreme stands alone.
    const double reach = choices_.chance(25) && !has_bias ? 0.4 : 1;
    for (double& value : values) {
      value = near(draw_steps(given.zero) * scale + (has_bias ? low : 0));
      if (!(value > low * reach && value < high * reach))
        value = snapped(reach * std::lerp(low, high, draw_fraction(choices_)));
    }
    if (has_bias) any_of(values) = low;
    any_of(values) = extreme;
    if (extras_.has_extremes && choices_.chance(4)) any_of(values) = special();
    return values;
  }

  double& any_of(std::vector<double>& values) {
    if (choices_.chance(30)) return choices_.chance(50) ? values.front() : values.back();
    return values[static_cast<std::size_t>(choices_.below(std::ssize(values)))];
  }

  const Quantizer& q_;
  const Group& group_;
  Extras extras_;
  Choices choices_;
  CodeType input_;
  CodeType codes_;
};

// The generic filling has already refused a word that is unknown.
Extras extras_of(const RoleBuffer& data, const family::Filling& filling) {
  const std::string values = data.node.has("values") ? data.node["values"].text() : "any";
  const bool is_ordinary = filling.ordinary_values || values == "ordinary";
  return {!is_ordinary, !is_ordinary && values == "any"};
}

void aim_source(Quantizer& q, const RoleBuffer& data, const family::Filling& filling) {
  const Encoded& source = q.source.operand.values;
  const Type type = source.codes.type;
  if (has_decoding(source) || (type != Type::F32 && type != Type::F16 && type != Type::BF16)) return;
  family::Canvas canvas(q.source.buffer(data.id));
  for (const Group& group : encoding::groups_of(q)) {
    const std::vector<double> values =
        GroupAim(q, group, extras_of(data, filling), Choices(filling.seed + 1, group.cells[0].number)).values();
    for (std::size_t i = 0; i < values.size(); ++i) {
      const model::Place place = model::operand_place(q.source, model::cell_at(q.source.space, group.cells[i].number));
      if (place.masked.empty())
        canvas.put(type, model::index_of(source.codes, place.a), nearest_code(CodeType(type), values[i]));
    }
  }
  q.source.buffer(data.id) = std::move(canvas).finish();
}

// A scale is positive, and half the time a power of two. A zero point or a bias is small.
double draw_given(std::string_view key, Choices choices) {
  if (key == "zero" || key == "bias") return double(choices.between(-4, 8));
  const auto power = static_cast<int>(choices.between(-6, 4));
  return std::ldexp(choices.chance(50) ? 1 : 1 + draw_fraction(choices), power);
}

void fill_given(Quantizer& q, const RoleBuffer& data, std::uint64_t seed) {
  const Case destination = q.destination();
  family::Canvas canvas(destination.buffer(data.id));
  model::for_each_encoded(destination, [&](const Encoded& side, const model::Path& path, std::size_t) {
    if (side.codes.buffer != data.id) return;
    model::for_each_cell(destination.space, [&](const Coords& x) {
      const model::Place place = model::windowed_place(destination, x);
      if (!place.masked.empty()) return;
      const Index index = model::index_of(side.codes, place.a);
      const double value = draw_given(path.key, Choices(seed + static_cast<std::uint64_t>(data.id), index));
      canvas.put(side.codes.type, index, nearest_code(CodeType(side.codes.type), value));
    });
  });
  q.source.buffer(data.id) = std::move(canvas).finish();
}

bool has_values_in(const Case& c, BufferId buffer) {
  bool found = false;
  model::for_each_value_tensor(c, [&](const Tensor& tensor, const model::Path&) { found |= tensor.buffer == buffer; });
  return found;
}

}  // namespace

Quantizer fill_outline(Outline outline, const family::Filling& filling, const Document& document) {
  Quantizer& q = outline.made;
  Case destination = q.destination();
  std::vector<RoleBuffer> given;
  std::vector<RoleBuffer> others;
  for (const RoleBuffer& role : outline.roles) {
    const bool is_given =
        role.role == family::Role::Data && has_values_in(destination, role.id) && !has_values_in(q.source, role.id);
    (is_given ? given : others).push_back(role);
    if (!is_given) continue;
    family::size_data(destination, role);
    q.source.buffer(role.id) = destination.buffer(role.id);
  }
  family::fill_roles(q.source, others, filling, document);
  encoding::check_destination(q);
  for (const RoleBuffer& role : given) fill_given(q, role, filling.seed);
  for (const RoleBuffer& role : others) {
    if (role.id == q.source.operand.values.codes.buffer) aim_source(q, role, filling);
  }
  return std::move(q);
}

}  // namespace tile_verify::quantizers
