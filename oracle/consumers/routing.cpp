// A matmul whose rows are routed to experts. An output is one long dot product, over all the experts that it sums.
#include "consumers/rounding.hpp"
#include "products.hpp"

namespace tile_verify::consumer {
namespace {

// One row for each choice: x times the choice's weight, which a kernel may apply before its sum or after.
Terms weighted_rows(const ConsumerCase& c, const Matmul& matmul) {
  const MatmulShape shape(matmul);
  const Terms x = terms_of(c, {"x", matmul.x});
  const std::optional<Input>& input = matmul.routing->weights;
  const std::optional<Terms> weights = input ? std::optional(terms_of(c, {"weights", *input})) : std::nullopt;
  const Rounding operands = rounding_of(c.precision.operands);
  const double relative = std::expm1(drift(operands.unit + kF32Rounding.unit, 3));
  Terms rows{.addends = x.addends * (weights ? weights->addends : 1),
             .roundings = x.roundings + (weights ? weights->roundings + 1 : 0)};
  for (Index choice = 0; choice < shape.m * shape.top_k; ++choice) {
    const Index first = x_row_of(matmul, choice) * shape.k;
    for (Index i = first; i < first + shape.k; ++i) {
      const float magnitude = x.magnitude[i] * (weights ? weights->magnitude[choice] : 1);
      const float grain = magnitude == 0 ? kGrainOfZero : x.grain[i] * (weights ? weights->grain[choice] : 1);
      double error = x.error[i];
      if (weights) {
        error = x.error[i] * double{weights->magnitude[choice]} +
                weights->error[choice] * double{x.magnitude[i] + x.error[i]};
        if (!operands.holds(magnitude, grain)) error += relative * (magnitude + error) + operands.tiny;
      }
      rows.value.push_back(x.value[i] * (weights ? weights->value[choice] : 1));
      rows.magnitude.push_back(magnitude);
      rows.grain.push_back(grain);
      if (!x.lift.empty()) rows.lift.push_back(x.lift[i]);
      rows.error.push_back(std::isnan(error) ? HUGE_VALF : float(error));
    }
  }
  return rows;
}

// Row i is rows `starts[0] + i`, `starts[1] + i`, ... of the terms, end to end.
Rows side_by_side(const Terms& terms, std::span<const Index> starts, Index count, Index width) {
  std::vector<Index> picked;
  for (Index i = 0; i < count; ++i) {
    for (Index start : starts) picked.push_back(start + i);
  }
  Rows rows(terms, picked, width);
  // A matrix that keeps its size keeps its row-major contents.
  for (Matrix* matrix : {&rows.value, &rows.magnitude, &rows.grain, &rows.error})
    matrix->resize(count, std::ssize(starts) * width);
  if (!terms.lift.empty()) rows.lift.resize(count, std::ssize(starts) * width);
  return rows;
}

}  // namespace

Reference routed_reference(const ConsumerCase& c, const Matmul& matmul) {
  const MatmulShape shape(matmul);
  const Routing& routing = *matmul.routing;
  const Terms x = weighted_rows(c, matmul);
  const Terms w = weight_terms(c, matmul);
  const std::vector<Index> experts = experts_of(c, matmul);
  const Index choices_a_row = routing.summed ? shape.top_k : 1;
  const Index rows = shape.m * shape.top_k / choices_a_row;
  const auto cells = static_cast<std::size_t>(rows * shape.n);
  Reference reference{output_space(c), std::vector<double>(cells),
                      std::vector<double>(cells, routing.empty_rows == EmptyRows::Any ? HUGE_VAL : 0)};
  for (Index row = 0; row < rows; ++row) {
    std::vector<Index> choices;
    std::vector<Index> first_columns;
    for (Index choice = row * choices_a_row; choice < (row + 1) * choices_a_row; ++choice) {
      if (experts[choice] < 0) continue;
      choices.push_back(choice);
      first_columns.push_back(experts[choice] * shape.n);
    }
    if (choices.empty()) continue;
    const Products y = products_of(side_by_side(x, choices, 1, shape.k),
                                   side_by_side(w, first_columns, shape.n, shape.k), c.precision);
    std::copy_n(y.value.data(), shape.n, &reference.value[row * shape.n]);
    std::copy_n(y.bound.data(), shape.n, &reference.bound[row * shape.n]);
  }
  return reference;
}

}  // namespace tile_verify::consumer
