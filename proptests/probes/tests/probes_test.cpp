#include <fmt/format.h>
#include <tile_verify/case_file.hpp>
#include <tile_verify/refusal.hpp>

#include <catch2/catch.hpp>

#include <algorithm>
#include <cmath>

#include "campaign/campaign.hpp"
#include "consumer_file.hpp"
#include "consumers/inputs.hpp"
#include "files/npy.hpp"
#include "probes/consumer_family.hpp"
#include "probes/consumers.hpp"
#include "support/files.hpp"
#include "tests/cpu_kernels.hpp"

using namespace tile_verify;
using namespace tile_verify::testing;
using Catch::Contains;

namespace {

// A consumer's text, and some changes to it.
struct Text {
  std::string text;

  Text with(std::string_view from, std::string_view to) const {
    Text changed = *this;
    if (text.find(from) == std::string::npos) throw std::logic_error(fmt::format("{} is not in the text", from));
    for (std::size_t at = 0; (at = changed.text.find(from, at)) != std::string::npos; at += to.size())
      changed.text.replace(at, from.size(), to);
    return changed;
  }
  Text with_probe(std::string_view name) const {
    return with(R"("version")", fmt::format(R"("probes": ["{}"], "version")", name));
  }
  Text in_f32() const {
    return with("{math.operands}", "f32").with("{math.sums}", "f32").with("{math.partials}", "f32");
  }
  Text with_buffers(std::initializer_list<std::string_view> names) const {
    Text changed = *this;
    for (std::string_view name : names)
      changed = changed.with(R"("buffers": {)", fmt::format(R"("buffers": {{"{}": {{"role": "data"}}, )", name));
    return changed;
  }
  Verdict check(const ProbeLaunch& launch, const ProbeOptions& options = {}) const {
    return check_consumer_text(text, launch, options);
  }
};

Text matmul() { return {read_text(source_path("proptests/probes/tests/matmul.json"))}; }
Text attention() { return {read_text(source_path("proptests/probes/tests/attention.json"))}; }

std::vector<Text> matmul_formats() {
  const auto as = [](std::string_view format) { return matmul().with(R"("format": "q4_0")", format); };
  return {matmul(), as(R"("format": "q4_k")").with(R"("multiple_of": 32)", R"("multiple_of": 256)"),
          as(R"("format": "awq", "group": 32)").with_buffers({"scales", "zeros"}),
          as(R"("format": "nvfp4")").with_buffers({"scales", "global_scale"}),
          as(R"("format": "bnb_nf4", "group": 32)").with_buffers({"absmax"})};
}

std::vector<Text> attention_formats() {
  const auto as = [](std::string_view format) {
    return attention().with(R"("type": "e4m3", "scales": [0.3])", format);
  };
  return {attention(), as(R"("type": "f16")"), as(R"("type": "bf16")").with("vllm_nhd", "vllm_hnd"),
          as(R"("format": "q8_0")"), as(R"("format": "q4_0")")};
}

// `cases` for each order, shared among the formats.
void check_for_false_alarms(Index cases) {
  const auto check_all = [&](const std::vector<Text>& formats, const ProbeLaunch& launch, std::uint64_t seed) {
    for (const Text& format : formats) {
      const Verdict verdict = format.check(launch, {.cases = cases / std::ssize(formats), .seed = seed});
      INFO(format.text << verdict.report);
      CHECK(verdict.cases == cases / std::ssize(formats));
    }
  };
  for (std::uint8_t order = 0; order <= std::uint8_t(MatmulOrder::Factored); ++order)
    check_all(matmul_formats(), cpu_matmul(MatmulOrder{order}), order);
  for (std::uint8_t order = 0; order <= std::uint8_t(AttentionOrder::Splits); ++order)
    check_all(attention_formats(), cpu_attention(AttentionOrder{order}), order);
}

// The kernel works in another precision than its file states.
ProbeLaunch working_in(Precision precision, ProbeLaunch launch) {
  return [precision, launch = std::move(launch)](const Probe& probe, Observed& run) {
    ConsumerCase c = probe.consumer_case();
    c.precision = precision;
    launch({c, probe.variables()}, run);
  };
}

// One sequence and KV head, of exactly this length.
Text with_length(const Text& text, Index length) {
  return text.with(R"({"min": 1, "max": "longest"})", std::to_string(length))
      .with(R"("count": "batch",)", R"("count": "batch", "min": "max_len",)")
      .with("[0, 0, 5, 33]", "0")
      .with(R"({"min": 1, "max": 2})", "1");
}

// The mean bound over the mean magnitude of the output, for ordinary inputs.
double looseness(const Text& text, std::string_view operands) {
  const Text stated = text.with("{math.operands}", operands).with("{math.sums}", "f32").with("{math.partials}", "f32");
  const probes::ConsumerFamily family(Document::parse(stated.with_probe("normal").text, "."));
  double bounds = 0;
  double values = 0;
  for (Index i = 0; i < 8; ++i) {
    const Reference reference = family.reference_of(family.make(family.draw(1, i)));
    for (double bound : reference.bound) bounds += bound;
    for (double value : reference.value) values += std::abs(value);
  }
  return bounds / values;
}

Text with_k(Index k) { return matmul().with(R"({"min": 32, "max": 1024, "multiple_of": 32})", std::to_string(k)); }

void drop_last(std::vector<Index>& terms) {
  if (terms.size() > 1) terms.pop_back();
}

}  // namespace

TEST_CASE("correct kernels pass, in any order of summation and any precision") { check_for_false_alarms(100); }
TEST_CASE("10,000 cases of each order raise no false alarm", "[.long]") { check_for_false_alarms(10000); }

TEST_CASE("the bound on ordinary inputs fails a kernel that is less precise than it states") {
  const Precision narrow = GENERATE(Precision{.operands = OutputType::BF16}, Precision{.accumulator = OutputType::F16},
                                    Precision{.partials = OutputType::BF16});
  const auto passes = [&](const Text& text, const ProbeLaunch& launch) {
    return text.in_f32().with_probe("normal").check(working_in(narrow, launch), {.cases = 20}).passed;
  };
  CHECK_FALSE(passes(matmul(), cpu_matmul(MatmulOrder::Splits)));
  CHECK_FALSE(passes(attention(), cpu_attention(AttentionOrder::Splits)));
}

TEST_CASE("on short sums in f32, the bound is below the usual 1e-2") {
  CHECK(looseness(with_k(256), "f32") < 1e-2);
  CHECK(looseness(with_length(attention(), 64), "f32") < 1e-3);
}

TEST_CASE("print how loose the bound is", "[.figures]") {
  const auto print = [](std::string_view name, Index size, const Text& text) {
    fmt::print("| {} {} | {:.1g} | {:.1g} | {:.1g} |\n", name, size, looseness(text, "f32"), looseness(text, "f16"),
               looseness(text, "bf16"));
  };
  for (Index k : {256, 4096}) print("matmul, k", k, with_k(k));
  for (Index length : {64, 2011}) print("attention, length", length, with_length(attention(), length));
}

TEST_CASE("small integers leave a matmul no tolerance at all") {
  const probes::ConsumerFamily family(
      Document::parse(matmul().in_f32().with("1024", "11008").with_probe("small_integers").text, "."));
  for (Index i = 0; i < 20; ++i) {
    const Reference reference = family.reference_of(family.make(family.draw(1, i)));
    CHECK(std::ranges::max(reference.bound) == 0);
    CHECK(std::ranges::count(reference.value, 0) < std::ssize(reference.value));
  }
}

TEST_CASE("each probe of a matmul catches a dropped k") {
  const char* probe = GENERATE("small_integers", "one_hot", "normal");
  const Verdict verdict = matmul().in_f32().with_probe(probe).check(cpu_matmul(MatmulOrder::Forward, drop_last));
  CHECK_THAT(verdict.report, Contains("k=31 of 32 is missing"));
}

TEST_CASE("where many k are wrong, x is halved until one explains the output") {
  const EditTerms drop_odd = [](std::vector<Index>& terms) {
    std::erase_if(terms, [](Index k) { return k % 2 == 1; });
  };
  const Verdict verdict =
      matmul().in_f32().with_probe("small_integers").check(cpu_matmul(MatmulOrder::Forward, drop_odd));
  CHECK_THAT(verdict.report, Contains("k=1 of 32 is missing"));
}

TEST_CASE("where weights round, small integers are few enough that a dropped k still shows") {
  const Text nf4 = matmul_formats()[4]
                       .with(R"("min": 32, "max": 1024)", R"("min": 4096, "max": 4096)")
                       .with("{math.operands}", "bf16")
                       .with("{math.sums}", "f32")
                       .with("{math.partials}", "f32");
  const EditTerms drop_some = [](std::vector<Index>& terms) {
    std::erase_if(terms, [](Index k) { return k % 128 == 77; });
  };
  const probes::ConsumerFamily family(Document::parse(nf4.with_probe("small_integers").text, "."));
  bool caught = false;
  for (Index i = 0; i < 50 && !caught; ++i) {
    const Probe probe = family.make(family.draw(1, i));
    Observed run;
    cpu_matmul(MatmulOrder::Forward, drop_some)(probe, run);
    caught = judge(probe.consumer_case(), family.reference_of(probe), run).has_value();
  }
  CHECK(caught);
}

TEST_CASE("a one-hot row names a scale that came from another group") {
  const ProbeLaunch first_scale_for_all = [](const Probe& probe, Observed& run) {
    ConsumerCase c = probe.consumer_case();
    for (Dim& dim : side_tensor(std::get<Matmul>(c.operation).w.operand.values.scales[0])->codes.dims) {
      if (dim.axis == AxisId{1}) dim.stride = 0;
    }
    cpu_matmul(MatmulOrder::Forward)({c, probe.variables()}, run);
  };
  CHECK_THAT(matmul().check(first_scale_for_all).report, Contains("took the scale of k=0"));
}

TEST_CASE("each probe of attention catches a dropped token") {
  const char* probe = GENERATE("zero_query", "one_key", "two_keys", "far_scores", "normal");
  const Verdict verdict = attention().with_probe(probe).check(cpu_attention(AttentionOrder::Online, drop_last));
  CHECK_THAT(verdict.report, Contains("FAIL") && Contains("token 1 (the last"));
}

TEST_CASE("a zero query names one token among 2,011, in bf16") {
  const Text long_rows = with_length(attention_formats()[2], 2011)
                             .with_probe("zero_query")
                             .with("{math.operands}", "bf16")
                             .with("{math.output}", "bf16")
                             .with("{math.sums}", "f32")
                             .with("{math.partials}", "f32");
  const probes::ConsumerFamily family(Document::parse(long_rows.text, "."));
  const ProbeLaunch launch =
      cpu_attention(AttentionOrder::Tiles, [](std::vector<Index>& tokens) { tokens.push_back(1024); });
  std::string text;
  for (Index i = 0; i < 50 && text.empty(); ++i) {
    const Probe probe = family.make(family.draw(1, i));
    Observed run;
    launch(probe, run);
    for (const ReportLine& line : diagnose(probe.consumer_case(), family.reference_of(probe), run).lines)
      text += line.text;
  }
  CHECK_THAT(text, Contains("token 1024 (table[0, 128]") && Contains("is counted twice"));
}

TEST_CASE("two keys show a softmax scale that is a tenth too large, in bf16") {
  const ProbeLaunch sharper = [](const Probe& probe, Observed& run) {
    ConsumerCase c = probe.consumer_case();
    F32& scale = std::get<Attention>(c.operation).scale;
    scale = F32::of(scale.value() * 1.1F);
    cpu_attention(AttentionOrder::TwoPasses)({c, probe.variables()}, run);
  };
  const Text text = with_length(attention_formats()[2], 300)
                        .with("{math.operands}", "bf16")
                        .with("{math.sums}", "f32")
                        .with("{math.partials}", "f32");
  CHECK(text.with_probe("normal").check(sharper, {.cases = 10}).passed);
  CHECK_THAT(text.check(sharper).report, Contains("are 1.1 times as far apart"));
}

TEST_CASE("far scores catch a finite minus infinity, and are blamed for nothing else") {
  CHECK(attention().check(cpu_attention(AttentionOrder::Tiles, {}, -5e4F)).cause == "low scores");
  const EditTerms drop_all = [](std::vector<Index>& tokens) { tokens.clear(); };
  CHECK_THAT(attention().check(cpu_attention(AttentionOrder::Tiles, drop_all)).report, Contains("as in an empty row"));
}

TEST_CASE("masked tokens hold NaN in V alone, so that a leak is traced to it") {
  const ProbeLaunch leaking = [](const Probe& probe, Observed& run) {
    const ConsumerCase& c = probe.consumer_case();
    cpu_attention(AttentionOrder::TwoPasses)(probe, run);
    const Case v = consumer::case_of(c, consumer::without_token_masks(std::get<Attention>(c.operation).v));
    if (std::ranges::any_of(consumer::values_of(v), [](float value) { return std::isnan(value); }))
      std::ranges::fill(run.output, 0xFF);
  };
  CHECK(attention().with(R"("count": "batch",)", R"("count": "batch", "min": 1,)").check(leaking).cause ==
        "masked value");
}

TEST_CASE("a window that is one token too long is caught") {
  const EditTerms early = [](std::vector<Index>& tokens) {
    if (!tokens.empty() && tokens[0] > 0) tokens.push_back(tokens[0] - 1);
  };
  CHECK_THAT(attention().check(cpu_attention(AttentionOrder::Tiles, early)).report,
             Contains("token 0 (before the window"));
}

TEST_CASE("a saved failure fails in the same way, and passes once the kernel is right") {
  const ScratchFolder folder;
  const ProbeLaunch wrong = cpu_attention(AttentionOrder::Tiles, drop_last);
  const Verdict first = attention().check(wrong, {.failures = folder.path()});
  CHECK(first.cause == "missing token");
  const std::filesystem::path saved = std::filesystem::directory_iterator(folder.path())->path();
  CHECK(check_consumer(saved, wrong).cause == first.cause);
  CHECK(check_consumer(saved, cpu_attention(AttentionOrder::Tiles)).cases == 1);
}

TEST_CASE("a case comes back from its file with the same reference") {
  const ScratchFolder folder;
  for (const std::vector<Text>& formats : {matmul_formats(), attention_formats()}) {
    for (const Text& format : formats) {
      const probes::ConsumerFamily family(Document::parse(format.text, "."));
      for (Index i = 0; i < 8; ++i) {
        const Probe probe = family.make(family.draw(3, i));
        probes::save_probe(probe, folder.path() / "case.json", i < 4 ? Buffers::Inside : Buffers::Beside);
        const probes::ConsumerFamily saved(Document::load(folder.path() / "case.json"));
        const Probe back = saved.make(saved.draw(0, 0));
        CHECK(saved.is_one_case());
        CHECK(back.variables() == probe.variables());
        CHECK(reference_of(back.consumer_case()).value == reference_of(probe.consumer_case()).value);
        CHECK(reference_of(back.consumer_case()).bound == reference_of(probe.consumer_case()).bound);
      }
    }
  }
}

TEST_CASE("an output made elsewhere is judged from files") {
  const ScratchFolder folder;
  const std::filesystem::path one = folder.path() / "one.json";
  const std::filesystem::path npy = folder.path() / "out.npy";
  probes::Consumers(Document::parse(attention().text, ".")).draw(1, 0)->save(one, Buffers::Beside);
  CHECK(read_npy(folder.path() / "one.table.npy").dtype == "|u1");
  const auto specimen = probes::Consumers(Document::load(one)).draw(0, 0);
  specimen->write_expected(npy);
  CHECK(comparison_of(*specimen, specimen->read_result(npy)).status() == RunStatus::Passed);
  std::string bytes = read_text(npy);
  bytes.back() = 0x50;
  CHECK(comparison_of(*specimen, specimen->read_result(folder.write("wrong.npy", bytes))).failure.has_value());
  CHECK_THROWS_WITH(load_case(one), Contains("a consumer's file"));
}

TEST_CASE("a mistake in a file is refused, with its place and its cause") {
  const auto [from, to, place, cause] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {R"("kv_heads": "kv_heads")", R"("kv_head": "kv_heads")", "attention", "did you mean \"kv_heads\""},
      {R"("kv_heads": "kv_heads")", R"("kv_heads": 7)", "attention.heads", "no multiple of 7 KV heads"},
      {"{math.sums}", "f64", "precision.accumulator", "f64"},
      {R"("window": "window")", R"("window": -1)", "attention.window", "-1"},
      {R"("buffer": "q")", R"("buffer": "query")", "attention.q.buffer", "query"},
      {R"("version")", R"("probes": ["one_hot"], "version")", "probes[0]", "one_hot"},
  }));
  CHECK_THROWS_WITH(attention().with(from, to).check({}), Contains(place) && Contains(cause));
}

TEST_CASE("a file with a misspelled operation is still a consumer's") {
  const Text misspelled = attention().with("attention", "atention");
  CHECK(probes::is_consumer(Node(Document::parse(misspelled.text, "."))));
  CHECK_FALSE(probes::is_consumer(Node(Document::load(source_path("examples/families/gather_fp8.json")))));
  CHECK_THROWS_WITH(misspelled.check({}), Contains("did you mean \"attention\""));
}

TEST_CASE("a launch that asks for an unknown name is told the nearest") {
  CHECK_THROWS_WITH(attention().check([](const Probe& probe, Observed&) { probe["bach"]; }), Contains("\"batch\""));
  CHECK_THROWS_WITH(attention().check([](const Probe& probe, Observed&) { probe.buffer("len"); }),
                    Contains("\"lens\""));
}
