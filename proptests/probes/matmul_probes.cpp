// Inputs of a matmul for which the order of summation cannot matter.
#include <algorithm>

#include "consumers/inputs.hpp"
#include "consumers/rounding.hpp"
#include "consumers/terms.hpp"
#include "probes/recipe.hpp"

namespace tile_verify::probes {
namespace {

// Each row of the output is one column of w.
void paint_one_hot(const Matmul& matmul, Painter& painter) {
  const consumer::MatmulShape shape(matmul);
  Choices& choices = painter.choices();
  std::vector<Index> hot(static_cast<std::size_t>(matmul.x.space.cells() / shape.k));
  for (Index& k : hot) k = draw_place(shape.k, choices);
  painter.paint_any_codes(matmul.w, choices.one_of({Scales::PowersOfTwo, Scales::Ordinary}));
  painter.paint(matmul.x, Scales::Ones, [&](Index cell) { return cell % shape.k == hot[cell / shape.k] ? 1 : 0; });
}

// Where decoding w may round, as from a codebook, so few terms that each is larger than the rounding of them all.
double terms_past_rounding(const Matmul& matmul, const ConsumerCase& c) {
  constexpr double kUnitsATerm = 32;
  if (std::ranges::max(consumer::terms_of(c, {"w", matmul.w}).error) == 0) return HUGE_VAL;
  return 1 / (kUnitsATerm * consumer::rounding_of(c.precision.operands).unit);
}

// Every partial sum is a whole multiple of one grain. A narrow accumulator gets fewer terms, so that they fit.
void paint_small_integers(const Matmul& matmul, const Recipe& recipe, Painter& painter) {
  constexpr double kGrainsInAStep = 16;  // Of an average product, for each step of w's range.
  Choices& choices = painter.choices();
  const Range range = painter.range_of(matmul.w);
  const Type type = matmul.w.operand.values.codes.type;
  const bool whole_codes = bits_of(type) <= (is_integer(type) ? 8 : 4);
  if (whole_codes) {
    painter.paint_any_codes(matmul.w, Scales::PowersOfTwo);
  } else {
    painter.paint(matmul.w, Scales::PowersOfTwo, [&](Index) { return double(choices.between(-8, 8)); });
  }

  const Precision& precision = painter.consumer_case().precision;
  const double unit =
      std::max(consumer::rounding_of(precision.accumulator).unit, consumer::rounding_of(precision.partials).unit);
  const double steps = whole_codes ? std::max(range.most - range.least, 1.0) : 16;
  const double most =
      std::min(1 / (unit * steps * kGrainsInAStep), terms_past_rounding(matmul, painter.consumer_case()));
  const auto terms = static_cast<Index>(std::max(most, 4.0));
  const Index k = consumer::MatmulShape(matmul).k;
  painter.paint(matmul.x, Scales::Ones, [&](Index cell) {
    const int value = choices.below(k) < terms ? choices.one_of({1, -1, 2, -2, 3, -3}) : 0;
    return cell % k >= recipe.first_k && cell % k < recipe.end_k ? value : 0;
  });
}

}  // namespace

void paint_matmul(const Matmul& matmul, const Recipe& recipe, Painter& painter) {
  if (matmul.routing && matmul.routing->weights) {
    Choices& choices = painter.choices();
    painter.put(*matmul.routing->weights, [&](Index) {
      return recipe.kind == ProbeKind::Normal ? double(choices.between(1, 1000)) / 1000
                                              : choices.one_of({0.25, 0.5, 0.75, 1.5});
    });
  }
  if (recipe.kind == ProbeKind::OneHot) return paint_one_hot(matmul, painter);
  if (recipe.kind == ProbeKind::SmallIntegers) return paint_small_integers(matmul, recipe, painter);
  painter.paint_normal(matmul.w);
  painter.paint_normal(matmul.x);
}

}  // namespace tile_verify::probes
