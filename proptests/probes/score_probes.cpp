// What attention adds to its scores: ALiBi's slopes, sinks and masks.
#include <cmath>

#include "consumers/inputs.hpp"
#include "probes/recipe.hpp"

namespace tile_verify::probes {
namespace {

// The log-sum-exps of a merge are all that its scores have, so they carry the probe.
double draw_part_score(ProbeKind kind, double offset, Choices& choices) {
  switch (kind) {
    case ProbeKind::ZeroQuery: return 0;
    case ProbeKind::OneKey: return choices.chance(30) ? 1024 : 0;
    case ProbeKind::TwoKeys: return double(choices.between(-1, 1));
    case ProbeKind::FarScores: return offset + double(choices.between(-2, 2));
    default: return 3 * draw_normal(choices);
  }
}

void paint_mask(const Input& mask, const Recipe& recipe, Painter& painter) {
  Choices& choices = painter.choices();
  const bool is_boolean = is_integer(mask.operand.values.codes.type);
  const int hidden_percent = choices.one_of({0, 20, 50, 90});
  const int repeat_percent = choices.one_of({0, 0, 95});  // Kernels skip a tile that is all hidden.
  const double offset = choices.one_of({-1.0, 1.0}) * std::min(1024.0, recipe.score_limit);
  bool is_hidden = choices.chance(hidden_percent);
  painter.put(mask, [&](Index) -> double {
    if (!choices.chance(repeat_percent)) is_hidden = choices.chance(hidden_percent);
    if (is_boolean) return is_hidden ? 0 : 1;
    if (is_hidden) return -HUGE_VAL;
    if (recipe.is_merge) return draw_part_score(recipe.kind, offset, choices);
    return recipe.kind == ProbeKind::Normal ? draw_normal(choices) : 0;
  });
}

}  // namespace

void paint_score_terms(const Attention& attention, const Recipe& recipe, Painter& painter) {
  Choices& choices = painter.choices();
  if (attention.alibi) {
    // A slope hides the far tokens that a zero query names.
    const bool is_flat = recipe.kind == ProbeKind::ZeroQuery && choices.chance(50);
    painter.put(*attention.alibi,
                [&](Index) { return is_flat ? 0 : std::ldexp(1, -static_cast<int>(choices.between(1, 8))); });
  }
  if (attention.sinks) painter.put(*attention.sinks, [&](Index) { return double(choices.between(-2, 3)); });
  if (attention.mask) paint_mask(*attention.mask, recipe, painter);
}

}  // namespace tile_verify::probes
