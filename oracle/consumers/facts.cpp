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
  if (matmul.routing) return {};
  const MatmulShape shape(matmul);
  const Index m = element / shape.n;
  const Index n = element % shape.n;
  Ingredient x{"x", case_of(c, matmul.x)};
  Ingredient w{"w", case_of(c, matmul.w)};
  for (Index k = 0; k < shape.k; ++k) {
    x.cells.push_back(coords_of({m, k}));
    w.cells.push_back(matmul.k_first ? coords_of({k, n}) : coords_of({n, k}));
  }
  return {x, w};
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
  Ingredient v{"v", case_of(c, attention.v)};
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

// A guess that terms were left out or swapped needs bits to be missing; a guess of anything else needs none to be.
bool bears_out(const diagnosis::Facts& facts, std::string_view cause) {
  const auto is = [&](std::string_view start) { return cause.starts_with(start); };
  if (is("missing")) return true;  // A term may also be read, and given no weight.
  if (is("another") || cause == "foreign head" || cause == "foreign sequence") return facts.lacks || facts.has_extra;
  return !facts.lacks;
}

}  // namespace

Diagnosis diagnose_with(const diagnosis::TracedRun& traced_run, const ConsumerCase& c, const Reference& reference,
                        const Observed& observed) {
  Diagnosis found = diagnose(c, reference, observed);
  if (found.lines.empty()) return found;
  const auto add = [&](const std::vector<ReportLine>& lines) {
    found.lines.insert(std::ranges::find(found.lines, "likely", &ReportLine::label), lines.begin(), lines.end());
  };
  if (const Fault* fault = first_forbidden_fault(contract_of(c), observed.faults)) {
    std::vector<Case> operands;
    for (const NamedInput& each : inputs_of(c)) operands.push_back(case_of(c, each.input));
    add(traced_run.address_lines(*fault, operands));
    return found;
  }
  const std::optional<Index> element = first_wrong_element(c, reference, observed);
  if (!element) return found;
  const std::vector<Provenance> traced = traced_run.of_elements(0, {&*element, 1}, element_bytes(c.output));
  if (traced.empty()) {
    add({{"note", "the run is too long to record what the kernel read"}});
  } else if (!traced[0].store) {
    add(traced_run.unwritten_lines(0, *element, element_bytes(c.output)));
  } else {
    const std::vector<Ingredient> ingredients =
        std::visit([&](const auto& operation) { return ingredients_of(c, operation, *element); }, c.operation);
    const diagnosis::Facts facts = diagnosis::compare_reads(ingredients, traced[0]);
    add(facts.lines);
    add(traced_run.path_lines(traced[0]));
    if (!ingredients.empty() && !bears_out(facts, found.cause)) {
      found.cause.clear();
      found.lines.back().text = "no single cause found";
    }
    if (found.cause.empty() && !facts.summary.empty()) found.lines.back().text = facts.summary;
  }
  return found;
}

}  // namespace tile_verify::consumer
