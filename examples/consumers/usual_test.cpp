// The test that most kernels have, for comparison: a fixed list of shapes, normal inputs, ordinary numbers in unused
// memory, and allclose at 1e-2. Takes an example's file, and prints on how many shapes its kernel fails.
#include <fmt/format.h>
#include <tile_verify/ptx_backend.hpp>

#include <algorithm>
#include <cmath>

#include "campaign/backend_runner.hpp"
#include "consumers/judge.hpp"
#include "probes/consumers.hpp"

namespace tile_verify {
namespace {

constexpr double kTolerance = 1e-2;  // Both absolute and relative.

// The values of a file's variables.
using Shape = std::map<std::string, std::vector<Index>>;

std::vector<Shape> attention_shapes() {
  std::vector<Shape> shapes;
  for (const std::vector<Index>& lengths : {std::vector<Index>{2011}, {523, 37, 2011}, {1328, 18, 463}}) {
    for (const auto& [kv_heads, group] : {std::pair<Index, Index>{2, 1}, {2, 4}}) {
      for (Index window : {0, 256}) {
        shapes.push_back({{"batch", {std::ssize(lengths)}},
                          {"longest", {2100}},
                          {"max_len", {std::ranges::max(lengths)}},
                          {"lens", lengths},
                          {"kv_heads", {kv_heads}},
                          {"group", {group}},
                          {"window", {window}}});
      }
    }
  }
  return shapes;
}

std::vector<Shape> matmul_shapes() {
  std::vector<Shape> shapes;
  for (Index m : {1, 3}) {
    for (Index k : {1024, 4096, 11008}) shapes.push_back({{"m", {m}}, {"n", {64}}, {"k", {k}}});
  }
  return shapes;
}

family::Picker picker_of(const Shape& shape, const family::Declarations& declarations) {
  return [&](const family::Pick& pick, std::span<const Index>) -> Index {
    const family::Variable& variable = declarations.variables[pick.variable];
    const Index value = shape.at(variable.name).at(pick.item);
    if (variable.kind != family::VariableKind::Choice) return value;
    const auto is_it = [&](const Node& option) { return option.integer() == value; };
    return std::ranges::find_if(variable.options, is_it) - variable.options.begin();
  };
}

bool is_allclose(const Probe& probe, const Observed& observed) {
  const Reference reference = reference_of(probe.consumer_case());
  const std::vector<double> got = consumer::output_values(probe.consumer_case().output, reference, observed.output);
  return std::ranges::equal(got, reference.value, [](double actual, double expected) {
    return std::abs(actual - expected) <= kTolerance + kTolerance * std::abs(expected);
  });
}

void run_usual_test(const std::filesystem::path& file) {
  const probes::ConsumerFamily family(Document::load(file));
  const bool is_attention = Node(family.variables().document()).has("attention");
  const std::vector<Shape> shapes = is_attention ? attention_shapes() : matmul_shapes();
  const std::unique_ptr<Backend> backend = ptx_backend();
  std::uint64_t seed = 0;
  int failed = 0;
  for (const Shape& shape : shapes) {
    const family::Member member =
        family.variables().make(picker_of(shape, family.variables().declarations()), {++seed}).value();
    const probes::ProbeCase specimen(family, {member, {probes::ProbeKind::Normal, true, true}});
    const Probe& probe = specimen.probe();
    for (const auto& [name, values] : shape) {
      if (name != "lens" && probe[name] != values[0]) throw BadInput("the file does not allow this value of " + name);
    }
    const Outcome outcome = BackendRunner(*backend).run(std::array<const Specimen*, 1>{&specimen}).at(0);
    if (const auto* not_run = std::get_if<NotRun>(&outcome)) throw BackendUnavailable(not_run->reason);
    if (is_allclose(probe, std::get<Observed>(outcome))) continue;
    ++failed;
    fmt::print(stderr, "not close: {}\n", member.variables);
  }
  fmt::print("fails {} of {} shapes\n", failed, shapes.size());
}

}  // namespace
}  // namespace tile_verify

int main(int argc, char** argv) try {
  if (argc != 2) throw tile_verify::BadInput("usage: usual_test FILE");
  tile_verify::run_usual_test(argv[1]);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
