// Prefill, merges and routed matmuls on the CPU. These kernels take their lengths and options from the buffers and the
// variables, and share only the decoding of their inputs with the reference.
#include <fmt/format.h>
#include <tile_verify/probes.hpp>

#include <catch2/catch.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "consumers/inputs.hpp"
#include "consumers/judge.hpp"
#include "model/floats.hpp"
#include "probes/consumers.hpp"
#include "support/files.hpp"

namespace operations {
namespace {

using namespace tile_verify;
using Catch::Contains;
using Floats = std::vector<float>;

Floats decoded(const Probe& probe, const Input& input) {
  return consumer::values_of(consumer::case_of(probe.consumer_case(), input));
}
float narrowed(OutputType type, float value) { return model::output_value(type, model::output_bits(type, value)); }

// Each of `terms` is a key of the attention, and each of its buffers a role.
std::string prefill_family(std::string_view terms = "", std::string_view buffers = "", std::string_view lse = "") {
  return fmt::format(R"json({{"version": 1,
    "variables": {{"batch": {{"min": 1, "max": 2}}, "queries": {{"min": 1, "max": 6}}, "max_len": {{"min": 1, "max": 24}},
      "group": [1, 2], "window": [0, 0, 3], "fresh": {{"count": "batch", "min": 0, "max": "queries"}}, "type": ["f32", "f16", "bf16"]}},
    "buffers": {{"q": {{"role": "data"}}, "k": {{"role": "data"}}, "v": {{"role": "data"}}, {}
      "lens": {{"role": "lengths", "count": "batch", "max": "max_len"}}, "starts": {{"role": "totals", "of": "fresh"}}}},
    "attention": {{"batch": "batch", "queries": "queries", "positions": "max_len", "heads": "2 * group", "kv_heads": 2,
      "head_size": 16, "causal": true, "window": "window", {}
      "q": {{"layout": "packed", "buffer": "q", "type": "{{type}}", "totals": "starts"}},
      "k": {{"format": "{{type}}", "buffer": "k", "window": [{{"axis": "s", "until": {{"buffer": "lens", "type": "i32", "dims": [["b", "batch", 1]]}}}}]}},
      "v": {{"format": "{{type}}", "buffer": "v", "window": [{{"axis": "s", "until": {{"buffer": "lens", "type": "i32", "dims": [["b", "batch", 1]]}}}}]}}}},
    "output": {{"type": "{{type}}", "lse": {{{}}}}}}})json",
                     buffers, terms, lse);
}

struct Habits {
  bool online = false;  // From the last token, with weights rounded to the operands' type.
  Index lookahead = 0;
  Index wider_window = 0;
  bool knows_cap = true, knows_alibi = true, knows_sinks = true, knows_mask = true;
  float lse_factor = 1;
};

// Over (score, V) pairs; a null V is a sink. Appends the output, and returns the log-sum-exp.
float softmax_into(std::vector<double>& out, std::vector<std::pair<float, const float*>> tokens, Index size,
                   bool online, OutputType weights) {
  float top = -INFINITY;
  for (const auto& [score, value] : tokens) top = online ? top : std::max(top, score);
  if (online) std::ranges::reverse(tokens);
  float sum = 0;
  Floats row(static_cast<std::size_t>(size));
  for (const auto& [score, value] : tokens) {
    const float rescale = std::exp(top - std::max(top, score));
    top = std::max(top, score);
    const float weight = std::exp(score - top);
    sum = sum * rescale + weight;
    for (Index d = 0; d < size; ++d)
      row[d] = row[d] * rescale + (value == nullptr ? 0 : value[d] * (online ? narrowed(weights, weight) : weight));
  }
  for (float element : row) out.push_back(sum > 0 ? element / sum : 0);
  return top + std::log(sum);
}

ProbeLaunch cpu_prefill(Habits habits) {
  return [habits](const Probe& probe, Observed& run) {
    const ConsumerCase& c = probe.consumer_case();
    const auto& a = std::get<Attention>(c.operation);
    const Floats q = decoded(probe, a.q), k = decoded(probe, a.k), v = decoded(probe, a.v);
    const Floats mask = a.mask && habits.knows_mask ? decoded(probe, *a.mask) : Floats();
    const auto lens = probe.buffer<std::int32_t>("lens"), starts = probe.buffer<std::int32_t>("starts");
    const Index heads = 2 * probe["group"], queries = probe["queries"], positions = probe["max_len"],
                window = probe["window"];
    const float cap = habits.knows_cap ? a.soft_cap.value() : 0;
    std::vector<double> out, lse;
    for (Index row = 0; row < probe["batch"] * queries * heads; ++row) {
      const Index b = row / heads / queries, t = row / heads % queries, h = row % heads;
      if (t >= starts[b + 1] - starts[b]) continue;
      const Index own = lens[b] - (starts[b + 1] - starts[b]) + t;
      std::vector<std::pair<float, const float*>> tokens;
      for (Index s = 0; s < lens[b] && s <= own + habits.lookahead; ++s) {
        const Index at = ((b * positions + s) * 2 + h / probe["group"]) * 16;
        float score = 0.25F * std::inner_product(&q[row * 16], &q[row * 16] + 16, &k[at], 0.0F);
        if (cap > 0) score = cap * std::tanh(score / cap);
        if (a.alibi && habits.knows_alibi) score += probe.buffer<float>("slopes")[h] * float(s - own);
        if (!mask.empty()) score += mask[(b * queries + t) * positions + s];
        if (score != -INFINITY && (window == 0 || s > own - window - habits.wider_window))
          tokens.emplace_back(score, &v[at]);
      }
      if (a.sinks && habits.knows_sinks) tokens.emplace_back(probe.buffer<float>("sinks")[h], nullptr);
      lse.push_back(habits.lse_factor * softmax_into(out, tokens, 16, habits.online, c.precision.operands));
    }
    if (out.empty()) return;
    run.pieces = {{{0, consumer::output_bytes(c.output, out)}}, {{0, consumer::output_bytes(OutputType::F32, lse)}}};
  };
}

std::string with_every_term() {
  return prefill_family(R"("soft_cap": 30, "alibi": {"format": "f32", "buffer": "slopes"},
      "sinks": {"format": "f32", "buffer": "sinks"}, "mask": {"format": "f16", "buffer": "mask"},)",
                        R"("slopes": {"role": "data"}, "sinks": {"role": "data"}, "mask": {"role": "data"},)");
}

const std::string kMerge = R"({"version": 1, "variables": {"rows": {"min": 1, "max": 4}, "parts": {"min": 1, "max": 6}},
    "buffers": {"v": {"role": "data"}, "part_lse": {"role": "data"}}, "output": {"type": "f16", "lse": {}},
    "merge": {"batch": "rows", "parts": "parts", "head_size": 16,
              "v": {"format": "f16", "buffer": "v"}, "lse": {"format": "f32", "buffer": "part_lse"}}})";

ProbeLaunch cpu_merge(bool online, Index most_parts = 6) {
  return [=](const Probe& probe, Observed& run) {
    const Floats v = decoded(probe, std::get<Attention>(probe.consumer_case().operation).v);
    const auto scores = probe.buffer<float>("part_lse");
    std::vector<double> out, lse;
    for (Index first = 0; first < std::ssize(scores); first += probe["parts"]) {
      std::vector<std::pair<float, const float*>> parts;
      for (Index i = first; i < first + std::min(probe["parts"], most_parts); ++i) {
        if (scores[i] != -INFINITY) parts.emplace_back(scores[i], &v[i * 16]);
      }
      lse.push_back(softmax_into(out, parts, 16, online, OutputType::F16));
    }
    run.pieces = {{{0, consumer::output_bytes(OutputType::F16, out)}},
                  {{0, consumer::output_bytes(OutputType::F32, lse)}}};
  };
}

std::string routed_family(bool summed) {
  return fmt::format(R"({{"version": 1,
    "variables": {{"m": {{"min": 1, "max": 4}}, "k": [32, 64], "experts": [2, 5], "top_k": [1, 2], "type": ["f32", "bf16"]}},
    "buffers": {{"x": {{"role": "data"}}, "w": {{"role": "data"}}, "ids": {{"role": "data"}}, "weights": {{"role": "data"}}}},
    "matmul": {{"m": "m", "n": 8, "k": "k", "x": {{"format": "{{type}}", "buffer": "x"}}, "w": {{"format": "q4_0", "buffer": "w"}},
      "experts": "experts", "top_k": "top_k", "ids": "ids", "id_type": "i64", "dropped": true, "sum": {0}, "x_per_choice": {0},
      "weights": {{"format": "f32", "buffer": "weights"}}}}}})",
                     summed);
}

// A choice of -1 goes to `no_expert`, unless that is -1 too.
ProbeLaunch cpu_routed(bool summed, bool weighs_first, Index no_expert = -1) {
  return [=](const Probe& probe, Observed& run) {
    const ConsumerCase& c = probe.consumer_case();
    const Floats x = decoded(probe, std::get<Matmul>(c.operation).x),
                 w = decoded(probe, std::get<Matmul>(c.operation).w);
    const auto ids = probe.buffer<Index>("ids");
    const auto weights = probe.buffer<float>("weights");
    const Index k = probe["k"], top_k = probe["top_k"];
    Floats y(ids.size() / (summed ? top_k : 1) * 8);
    for (Index cell = 0; cell < std::ssize(ids) * 8; ++cell) {
      const Index choice = cell / 8, expert = ids[choice] < 0 ? no_expert : ids[choice];
      float& total = y[(summed ? choice / top_k : choice) * 8 + cell % 8];
      float sum = 0;
      for (Index i = 0; i < k && expert >= 0; ++i) {
        const float left = x[(summed ? choice : choice / top_k) * k + i];
        const float right = narrowed(c.precision.operands, w[(expert * 8 + cell % 8) * k + i]);
        (weighs_first ? total : sum) +=
            (weighs_first ? narrowed(c.precision.operands, left * weights[choice]) : left) * right;
      }
      total += sum * weights[choice];
    }
    run.output = consumer::output_bytes(c.output, std::vector<double>(y.begin(), y.end()));
  };
}

void check_for_false_alarms(Index cases) {
  const auto passes = [&](const std::string& family, const ProbeLaunch& launch) {
    const Verdict verdict = check_consumer_text(family, launch, {.cases = cases});
    INFO(family << verdict.report);
    CHECK(verdict.cases == cases);
  };
  for (bool other_order : {false, true}) {
    passes(prefill_family(), cpu_prefill({.online = other_order}));
    passes(with_every_term(), cpu_prefill({.online = other_order}));
    passes(kMerge, cpu_merge(other_order));
    for (bool summed : {false, true}) passes(routed_family(summed), cpu_routed(summed, other_order));
  }
}

}  // namespace

TEST_CASE("correct prefills, merges and routed matmuls pass, in either order") { check_for_false_alarms(40); }
TEST_CASE("10,000 cases of each prefill, merge and routed matmul raise no false alarm", "[.long]") {
  check_for_false_alarms(10000);
}

TEST_CASE("a key from the future, or from before the window, is named") {
  CHECK_THAT(check_consumer_text(prefill_family(), cpu_prefill({.lookahead = 1})).report,
             Contains("from the future") || Contains("sees no token"));
  CHECK_THAT(check_consumer_text(prefill_family(), cpu_prefill({.wider_window = 1})).report,
             Contains("outside the window"));
}

TEST_CASE("each term of a score is judged") {
  for (Habits habits : {Habits{.knows_cap = false}, Habits{.knows_alibi = false}, Habits{.knows_mask = false}})
    CHECK_FALSE(check_consumer_text(with_every_term(), cpu_prefill(habits), {.cases = 50}).passed);
  CHECK_THAT(check_consumer_text(with_every_term(), cpu_prefill({.knows_sinks = false})).report,
             Contains("sink is not in the softmax") || Contains("lse["));
}

TEST_CASE("a log-sum-exp is judged, in the base that the file states") {
  const ProbeLaunch base_two = cpu_prefill({.lse_factor = std::numbers::log2e_v<float>});
  CHECK(check_consumer_text(prefill_family(), base_two).cause == "logarithm's base");
  CHECK(check_consumer_text(prefill_family("", "", R"("base": 2)"), base_two, {.cases = 20}).passed);
  CHECK_FALSE(check_consumer_text(prefill_family(), cpu_prefill({.lse_factor = 1.001F})).passed);
  CHECK_FALSE(check_consumer_text(prefill_family("", "", R"("heads_first": true)"), cpu_prefill({})).passed);
}

TEST_CASE("a part that is not merged, and a choice of no expert that is computed, are named") {
  CHECK_THAT(check_consumer_text(kMerge, cpu_merge(false, 4)).report, Contains("token 4") && Contains("missing"));
  CHECK_THAT(check_consumer_text(routed_family(true), cpu_routed(true, false, 0)).report,
             Contains("(no expert) went to expert 0"));
}

TEST_CASE("activations in Q8_1 come with the sums that a kernel takes the zero point out by") {
  const std::string family = R"({"version": 1, "variables": {"blocks": {"min": 1, "max": 4}},
      "buffers": {"x": {"role": "data"}, "w": {"role": "data"}}, "precision": {"operands": "f16"},
      "matmul": {"n": 1, "k": "32 * blocks", "x": {"format": "q8_1", "buffer": "x"}, "w": {"format": "q4_0", "buffer": "w"}}})";
  const ProbeLaunch launch = [](const Probe& probe, Observed& run) {
    const auto x = probe.buffer<std::int8_t>("x");
    const auto w = probe.buffer("w");
    const auto half = [&](const char* name, Index i) {
      return model::value_of_code(Type::F16, probe.buffer<std::uint16_t>(name)[i]);
    };
    float y = 0;
    for (Index block = 0; block < probe["blocks"]; ++block) {
      int dot = 0;
      for (Index i = 0; i < 32; ++i) dot += x[block * 36 + 4 + i] * (w[block * 18 + 2 + i % 16] >> (i / 16 * 4) & 15);
      y += half("w", block * 9) * (float(dot) * half("x", block * 18) - 8 * half("x", block * 18 + 1));
    }
    run.output = consumer::output_bytes(OutputType::F32, std::array{double{y}});
  };
  CHECK_THAT(check_consumer_text(family, launch, {.cases = 60}).report, Contains("PASS"));
}

TEST_CASE("a kernel that writes zeros fails each operation") {
  const ProbeLaunch zeros = [](const Probe&, Observed& run) {
    std::ranges::fill(run.output, 0);
    for (std::vector<Patch>& output : run.pieces) std::ranges::fill(output[0].bytes, 0);
  };
  for (const std::string& family : {with_every_term(), kMerge, routed_family(true)})
    CHECK_THAT(check_consumer_text(family, zeros, {.cases = 10}).report, Contains("FAIL"));
}

TEST_CASE("each operation comes back from its file with the same reference") {
  const testing::ScratchFolder folder;
  for (const std::string& text : {with_every_term(), kMerge, routed_family(true), routed_family(false)}) {
    const probes::ConsumerFamily family(Document::parse(text, "."));
    for (Index i = 0; i < 4; ++i) {
      const probes::ProbeCase drawn(family, family.draw(3, i));
      drawn.save(folder.path() / "case.json", Buffers::Inside);
      const probes::ConsumerFamily saved(Document::load(folder.path() / "case.json"));
      const Reference one = reference_of(drawn.probe().consumer_case());
      const Reference other = reference_of(saved.make(saved.draw(0, 0)).consumer_case());
      CHECK((one.value == other.value && one.bound == other.bound && one.lse_value == other.lse_value));
      drawn.write_expected(folder.path() / "out.npy");
      CHECK_FALSE(drawn.judge(drawn.read_result(folder.path() / "out.npy")).failure);
    }
  }
}

}  // namespace operations
