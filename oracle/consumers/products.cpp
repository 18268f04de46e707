#include "products.hpp"

#include <algorithm>
#include <numeric>

#include "consumers/rounding.hpp"

namespace tile_verify {
namespace consumer {
namespace {

// Stands for an infinite error in a product, where it may meet a zero.
constexpr double kPastEveryType = 1e140;

Matrix gathered(const std::vector<float>& cells, std::span<const Index> rows, Index width) {
  Matrix matrix(std::ssize(rows), width);
  for (Index i = 0; i < matrix.rows(); ++i) {
    if (rows[i] == kRowOfZeros) {
      std::fill_n(&matrix(i, 0), width, 0);
    } else {
      std::copy_n(&cells[rows[i] * width], width, &matrix(i, 0));
    }
  }
  return matrix;
}

Matrix dots(const Matrix& left, const Matrix& right) { return left * right.transpose(); }

// The error of summing `terms` products, in any order, whose magnitudes add up to `magnitude`.
double summing_error(double magnitude, double terms, int roundings, const Precision& precision) {
  const Rounding accumulator = rounding_of(precision.accumulator);
  const Rounding partials = rounding_of(precision.partials);
  const double steps = terms + roundings;
  const double growth = std::exp(drift(accumulator.unit_of_sum(), steps) + drift(partials.unit, kPartialRoundings));
  const double underflow = 2 * steps * std::max(accumulator.tiny, partials.tiny);
  return (growth - 1) * magnitude + growth * underflow;
}

// Ada's and Hopper's tensor cores cut each fp8 product to 13 bits below the largest exponent of its step. They cut the
// sum so far twice in a step, of 16 products or more. `aligned` bounds every such exponent's power of two.
double short_summing_error(double aligned, double grain, double terms, Index depth) {
  constexpr double kLastBit = 0x1p-13;
  if (aligned * kLastBit < 2 * grain) return 0;
  return (terms + 2 * std::min(terms, std::ceil(double(depth) / 16))) * kLastBit * aligned;
}

}  // namespace

Rows::Rows(const Terms& terms, std::span<const Index> rows, Index width)
    : value(gathered(terms.value, rows, width)),
      magnitude(gathered(terms.magnitude, rows, width)),
      grain(gathered(terms.grain, rows, width)),
      error(gathered(terms.error, rows, width).cwiseMin(kPastEveryType)),
      lift(terms.lift.empty() ? Matrix() : gathered(terms.lift, rows, width)),
      addends(terms.addends),
      roundings(terms.roundings) {}

std::vector<Index> consecutive(Index first, Index count) {
  std::vector<Index> numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

Products products_of(const Rows& left, const Rows& right, const Precision& precision) {
  const Rounding accumulator = rounding_of(precision.accumulator);
  const Rounding partials = rounding_of(precision.partials);
  const Matrix exact = dots(left.magnitude, right.magnitude);
  const Matrix decoding = dots(left.error, right.magnitude + right.error) + dots(left.magnitude, right.error);
  const bool has_short_sums = left.lift.size() != 0 && right.lift.size() != 0;
  const Matrix aligned = has_short_sums
                             ? dots(left.magnitude.cwiseProduct(left.lift), right.magnitude.cwiseProduct(right.lift))
                             : Matrix();
  Products products{dots(left.value, right.value), decoding, exact + decoding};
  for (Index i = 0; i < exact.rows(); ++i) {
    // Adding a zero rounds nothing.
    const auto terms = double((left.magnitude.row(i).array() > 0).count()) * left.addends * right.addends;
    for (Index j = 0; j < exact.cols(); ++j) {
      const double magnitude = products.magnitude(i, j);
      const double grain = left.grain.row(i).cwiseProduct(right.grain.row(j)).minCoeff();
      const bool is_exact =
          decoding(i, j) == 0 && accumulator.holds(magnitude, grain) && partials.holds(magnitude, grain);
      const double cut = has_short_sums ? short_summing_error(aligned(i, j), grain, terms, left.value.cols()) : 0;
      if ((is_exact && cut == 0) || magnitude == 0) continue;
      double& bound = products.bound(i, j);
      bound += cut + summing_error(magnitude, terms, left.roundings + right.roundings, precision);
      if (!(magnitude + bound <= std::min(accumulator.largest, partials.largest))) bound = HUGE_VAL;
    }
  }
  return products;
}

Terms weight_terms(const ConsumerCase& c, const Matmul& matmul) {
  Terms w = terms_of(c, {"w", matmul.w});
  for (std::vector<float>* cells : {&w.value, &w.magnitude, &w.grain, &w.error})
    *cells = by_output_column(matmul, std::move(*cells));
  if (!w.lift.empty()) w.lift = by_output_column(matmul, std::move(w.lift));
  return w;
}

Reference matmul_reference(const ConsumerCase& c, const Matmul& matmul) {
  constexpr Index kColumnsAtOnce = 128;  // So that a large w is never held as doubles.
  const MatmulShape shape(matmul);
  const Rows x(terms_of(c, {"x", matmul.x}), consecutive(0, shape.m), shape.k);
  const Terms w = weight_terms(c, matmul);

  const auto cells = static_cast<std::size_t>(shape.m * shape.n);
  Reference reference{output_space(c), std::vector<double>(cells), std::vector<double>(cells)};
  for (Index first = 0; first < shape.n; first += kColumnsAtOnce) {
    const Index count = std::min(kColumnsAtOnce, shape.n - first);
    const Products y = products_of(x, Rows(w, consecutive(first, count), shape.k), c.precision);
    Eigen::Map<Matrix>(reference.value.data(), shape.m, shape.n).middleCols(first, count) = y.value;
    Eigen::Map<Matrix>(reference.bound.data(), shape.m, shape.n).middleCols(first, count) = y.bound;
  }
  return reference;
}

}  // namespace consumer

Reference reference_of(const ConsumerCase& c) {
  if (const auto* matmul = std::get_if<Matmul>(&c.operation))
    return matmul->routing ? consumer::routed_reference(c, *matmul) : consumer::matmul_reference(c, *matmul);
  return consumer::attention_reference(c, std::get<Attention>(c.operation));
}

}  // namespace tile_verify
