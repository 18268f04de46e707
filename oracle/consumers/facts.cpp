#include "consumers/facts.hpp"

#include "consumers/inputs.hpp"
#include "consumers/judge.hpp"
#include "consumers/queries.hpp"
#include "expect/compare.hpp"
#include "model/box.hpp"

namespace tile_verify::consumer {
namespace {

using diagnosis::Ingredient;

Coords coords_of(std::initializer_list<Index> values) {
  Coords x;
  int axis = 0;
  for (const Index value : values) x[static_cast<AxisId>(axis++)] = value;
  return x;
}

std::vector<Ingredient> ingredients_of(const ConsumerCase& c, const Matmul& matmul, Index element) {
  const MatmulShape shape(matmul);
  const Index n = element % shape.n;
  const Index choices = matmul.routing && matmul.routing->summed ? shape.top_k : 1;
  const std::vector<Index> experts = matmul.routing ? experts_of(c, matmul) : std::vector<Index>(shape.m);
  std::vector<Ingredient> all{{"x", case_of(c, matmul.x)}, {"w", case_of(c, matmul.w), {}, /*is_term=*/true}};
  if (matmul.routing && matmul.routing->weights) all.push_back({"weights", case_of(c, *matmul.routing->weights)});
  const auto add = [](Ingredient& to, Index cell) { to.cells.push_back(model::cell_at(to.operand.space, cell)); };
  const Index first = element / shape.n * choices;
  for (Index choice = first; choice < first + choices; ++choice) {
    if (experts[choice] < 0) continue;
    const Index row = matmul.routing ? x_row_of(matmul, choice) : choice;
    for (Index k = 0; k < shape.k; ++k) {
      add(all[0], row * shape.k + k);
      add(all[1], experts[choice] * shape.n * shape.k + (matmul.k_first ? k * shape.n + n : n * shape.k + k));
    }
    if (all.size() > 2) add(all[2], choice);
  }
  return all;
}

std::vector<Ingredient> ingredients_of(const ConsumerCase& c, const Attention& attention, Index element) {
  const AttentionShape shape(attention);
  const Index row = element / shape.value_size;
  const Index h = row % shape.heads;
  const Index g = h / shape.group();
  const Query query = queries_of(c, attention)[row / shape.heads];
  if (!query.is_live) return {};
  Ingredient q{"q", case_of(c, attention.q)};
  Ingredient k{"k", case_of(c, attention.k)};
  Ingredient v{"v", case_of(c, attention.v), {}, /*is_term=*/true};
  const std::vector<bool> live = live_tokens(k.operand);
  const Scoring scoring(c, attention);
  for (Index s = 0; s < shape.positions; ++s) {
    if (!live[shape.token(query.b, s, g)] || scoring.hides(query, h, s) != Hidden::No) continue;
    for (Index d = 0; d < shape.key_size; ++d) k.cells.push_back(coords_of({query.b, s, g, d}));
    v.cells.push_back(coords_of({query.b, s, g, element % shape.value_size}));
  }
  for (Index d = 0; d < shape.key_size && !k.cells.empty(); ++d) {
    q.cells.push_back(has_query_axis(attention) ? coords_of({query.b, query.t, h, d}) : coords_of({query.b, h, d}));
  }
  return {v, k, q};
}

// A log-sum-exp is made of what its row is, but for the values.
std::vector<Ingredient> ingredients_of_lse(const ConsumerCase& c, const Reference& reference, Index element) {
  const auto& attention = std::get<Attention>(c.operation);
  Index row = 0;
  while (lse_place(attention, reference.space, row) != element) ++row;
  std::vector<Ingredient> all = ingredients_of(c, attention, row * AttentionShape(attention).value_size);
  std::erase_if(all, [](const Ingredient& each) { return each.name == "v"; });
  return all;
}

// The guess in the last line was made from the output alone. It keeps its name only if the facts allow it.
void hold_to(const diagnosis::Facts& facts, Diagnosis& found) {
  const auto is = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return found.cause.starts_with(start); });
  };
  std::string& likely = found.lines.back().text;
  const bool reads_rightly = facts.summary.empty();
  bool holds = !found.cause.empty() && !facts.lacks;
  if (is({"another", "foreign", "stale"})) holds = facts.lacks || facts.has_extra;
  if (is({"masked", "NaN"})) holds = holds && facts.has_extra;
  // A term may also be read, and given no weight.
  if (is({"missing"})) holds = facts.lacks ? !is({"missing sink"}) : reads_rightly;
  if (!holds) found.cause.clear();
  // A probe shows only those terms that it gives a weight, and the record shows them all.
  if (!holds || (is({"missing", "another"}) && !reads_rightly)) {
    likely = reads_rightly ? "no single cause found" : facts.summary + facts.other_reading;
  } else if (is({"large", "low"})) {
    likely.resize(likely.find(':'));  // What follows guesses at arithmetic that the report shows.
  } else if (is({"empty"})) {
    if (!reads_rightly) likely += "; " + facts.summary;
  } else if (!is({"masked", "NaN"}) && (reads_rightly || !is({"repeated"}))) {
    // Other mistakes may give the same output, and a guess need only come near it.
    likely =
        (reads_rightly ? "the right set of bytes was read" : facts.summary) + "; the result is about as if " + likely;
  }
}

}  // namespace

diagnosis::Explanation diagnose_with(const diagnosis::TracedRun& traced_run, const ConsumerCase& c,
                                     const Reference& reference, const Observed& observed) {
  Diagnosis found = diagnose(c, reference, observed);
  if (found.lines.empty()) return {};
  if (const Fault* fault = first_forbidden_fault(contract_of(c), observed.faults)) {
    std::vector<Case> operands;
    for (const NamedInput& each : inputs_of(c)) operands.push_back(case_of(c, each.input));
    diagnosis::add_to_first_fault(found.lines, traced_run.address_lines(*fault, operands));
    return {found};
  }
  const std::optional<WrongElement> wrong = first_wrong_element(c, reference, observed);
  if (!wrong) return {found};
  const Index element = wrong->element;
  const auto of_output = [&](const auto& operation) { return ingredients_of(c, operation, element); };
  diagnosis::Facts facts =
      wrong->is_lse ? traced_run.facts_of(1, element, bits_of(Type::F32), ingredients_of_lse(c, reference, element))
                    : traced_run.facts_of(0, element, 8 * element_bytes(c.output), std::visit(of_output, c.operation));
  diagnosis::add_lines(found, facts.lines);
  if (facts.is_known && facts.is_stored) hold_to(facts, found);
  return {std::move(found), std::move(facts.bytes)};
}

}  // namespace tile_verify::consumer
