// Quantizers on the CPU, written as a kernel's author would, against the oracle and its generator.
#include <fmt/format.h>
#include <tile_verify/quantizer.hpp>
#include <tile_verify/refusal.hpp>

#include <catch2/catch.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "model/floats.hpp"
#include "quantizers/quantizers.hpp"
#include "support/files.hpp"

using namespace tile_verify;
using Catch::Contains;

namespace {

std::string family_with(std::string_view output, std::string_view more_buffers = "") {
  return fmt::format(
      R"({{"version": 1, "variables": {{"n": {{"min": 1, "max": 3}}, "k": {{"min": 32, "max": 96, "multiple_of": 32}}}},
      "space": [["n", "n"], ["k", "k"]], "buffers": {{"x": {{"role": "data"}}{}}},
      "operand": {{"format": "f32", "buffer": "x"}}, "output": {{{}}}}})",
      more_buffers, output);
}

float absmax_of(std::span<const float> values) {
  float top = 0;
  for (float value : values) top = std::fmax(top, std::abs(value));
  return top;
}

std::uint8_t int8_of(float whole) {
  return static_cast<std::uint8_t>(static_cast<int>(std::fmax(std::fmin(whole, 127), -128)));
}

struct Int8Habits {
  bool reciprocal = false;
  bool ties_away = false;
  Index lanes_in_maximum = 32;
  bool guards_zero = true;
  float reciprocal_error = 1;
};

// A scale for each 32 values, in a buffer of its own.
QuantizerLaunch int8_kernel(Int8Habits habits) {
  return [habits](QuantizerRun& run) {
    const auto x = run.buffer<float>("x");
    for (std::size_t first = 0; first < x.size(); first += 32) {
      const float scale = absmax_of(std::span(x).subspan(first, habits.lanes_in_maximum)) / 127;
      std::memcpy(&run.output("scales")[first / 8], &scale, sizeof scale);
      for (std::size_t i = first; i < first + 32; ++i) {
        float quotient = habits.reciprocal ? x[i] * (1 / scale * habits.reciprocal_error) : x[i] / scale;
        if (habits.guards_zero && scale == 0) quotient = 0;
        run.output()[i] = int8_of(habits.ties_away ? std::round(quotient) : std::nearbyint(quotient));
      }
    }
  };
}

std::string int8_family(std::string_view recipe = "") {
  return family_with(fmt::format(R"("format": "grouped", "group": 32, "recipe": {{{}}})", recipe));
}

// It sums its inputs, forward or backward, or else its codes.
QuantizerLaunch q8_1_kernel(bool sums_codes, bool backward = false) {
  return [=](QuantizerRun& run) {
    const auto x = run.buffer<float>("x");
    for (std::size_t block = 0; block < x.size() / 32; ++block) {
      const auto values = std::span(x).subspan(block * 32, 32);
      const float scale = absmax_of(values) / 127;
      float sum = 0;
      for (std::size_t step = 0; step < 32; ++step) {
        const std::size_t i = backward ? 31 - step : step;
        const float code = std::round(values[i] * (scale == 0 ? 0 : 1 / scale));
        run.output()[block * 36 + 4 + i] = int8_of(code);
        sum += sums_codes ? code : values[i];
      }
      const std::array halves{model::to_f16(scale).bits, model::to_f16(sums_codes ? sum * scale : sum).bits};
      std::memcpy(&run.output()[block * 36], halves.data(), sizeof halves);
    }
  };
}

void check_for_false_alarms(Index cases) {
  const auto passes = [&](const std::string& family, const QuantizerLaunch& launch) {
    const Verdict verdict = check_quantizer_text(family, launch, {.cases = cases});
    INFO(family << verdict.report);
    CHECK(verdict.cases == cases);
  };
  passes(int8_family(), int8_kernel({}));
  passes(int8_family(R"("apply": "reciprocal", "rounding": "nearest_away")"), int8_kernel({true, true}));
  passes(int8_family(R"("approximate": true)"), int8_kernel({.reciprocal = true, .reciprocal_error = 1 + 0x1p-22F}));
  passes(family_with(R"("format": "q8_1")"), q8_1_kernel(true));
  for (bool backward : {false, true})
    passes(family_with(R"("format": "q8_1", "recipe": {"sum": "inputs"})"), q8_1_kernel(false, backward));
}

}  // namespace

TEST_CASE("correct quantizers pass, whatever order they sum in") { check_for_false_alarms(100); }
TEST_CASE("10,000 cases of each quantizer raise no false alarm", "[.long]") { check_for_false_alarms(10000); }

TEST_CASE("the generator finds each habit that the recipe does not state, and the report names it") {
  const auto report_of = [](const std::string& family, const QuantizerLaunch& launch) {
    return check_quantizer_text(family, launch, {.cases = 100}).report;
  };
  CHECK_THAT(report_of(int8_family(), int8_kernel({.reciprocal = true})),
             Contains(R"(explain it: "apply": "reciprocal")"));
  CHECK_THAT(report_of(int8_family(), int8_kernel({.ties_away = true})),
             Contains(R"(explain it: "rounding": "nearest_away")"));
  CHECK_THAT(report_of(int8_family(), int8_kernel({.guards_zero = false})), Contains("0 / 0 is NaN"));
  CHECK_THAT(report_of(int8_family(), int8_kernel({.lanes_in_maximum = 31})),
             Contains("scale of out[") && Contains("to 32"));
  CHECK_THAT(report_of(family_with(R"("format": "q8_1")"), q8_1_kernel(false)),
             Contains(R"(explain it: "sum": "inputs")"));
  CHECK_THAT(
      report_of(int8_family(R"("approximate": true)"), int8_kernel({.reciprocal = true, .reciprocal_error = 1.0001F})),
      Contains("FAIL"));
}

TEST_CASE("a kernel that writes zeros, or nothing, fails every kind of output") {
  const std::string output =
      GENERATE(R"("type": "e4m3")", R"("type": "i8", "scales": [0.5], "zero": 3)", R"("type": "bf16", "divisor": 3)",
               R"("format": "q4_1")", R"("format": "q5_0")", R"("format": "mxfp4", "swizzled_scales": true)",
               R"("format": "nvfp4")",
               R"("type": "e5m2", "computes": ["s"], "scales": [{"buffer": "s", "type": "f32", "dims": []}])");
  CAPTURE(output);
  const std::string_view global =
      output.find("nvfp4") != std::string::npos ? R"(, "global_scale": {"role": "data"})" : "";
  const QuantizerLaunch nothing = [](QuantizerRun&) {};
  CHECK(check_quantizer_text(family_with(output, global), nothing).cause == "unwritten");
  CHECK_FALSE(check_quantizer_text(family_with(output + R"(, "initial": "zero")", global), nothing).passed);
}

TEST_CASE("under any recipe the oracle's own bytes pass, and fail with a bit of each byte changed") {
  const std::string output = GENERATE(
      R"("type": "e4m3", "scales": [0.3], "recipe": {"overflow": "ieee", "rounding": "toward_zero"})",
      R"("type": "u8", "scales": [{"buffer": "given", "type": "f16", "dims": [["n", "n", 1]]}], "zero": 128)",
      R"("format": "q5_1", "recipe": {"rounding": "add_half_fused", "approximate": true})",
      R"("format": "q8_1", "recipe": {"apply": "target_over_absmax", "nan": "keep", "overflow": "symmetric"})",
      R"("format": "nvfp4", "global_scale": "given", "recipe": {"scale": "absmax_times", "scale_of_zero": 0.125})",
      R"("format": "grouped", "type": "e4m3", "group": 32, "recipe": {"scale": "ceil_power", "most_absmax": 9})");
  CAPTURE(output);
  const std::string_view given = output.find("given") != std::string::npos ? R"(, "given": {"role": "data"})" : "";
  const quantizers::Quantizers family(Document::parse(family_with(output, given), "."));
  for (Index index = 0; index < 20; ++index) {
    const auto drawn = std::dynamic_pointer_cast<const quantizers::QuantizerCase>(family.draw(1, index));
    Observed observed{.pieces = expected_pieces(drawn->encoding())};
    const Judgement judgement = drawn->judge(observed);
    CHECK_FALSE(judgement.failure);
    for (std::uint8_t& byte : observed.pieces[0][0].bytes) byte ^= 0x44;
    CHECK((judgement.cells == 0 || drawn->judge(observed).failure));
  }
}

TEST_CASE("a space past the limit is refused before anything is drawn for it") {
  std::string text = family_with(R"("type": "e4m3")");
  const std::string_view rows = R"(["n", "n"])";
  CHECK_THROWS_WITH(check_quantizer_text(text.replace(text.find(rows), rows.size(), R"(["n", 9000000])"), {}),
                    Contains("limit is 16,777,216"));
}

TEST_CASE("a byte that no cell writes must stay, unless it is padding that the file gives up") {
  const std::string output =
      R"("type": "i8", "computes": ["scales"], "bytes": "n * k + 1", "scales": [{"buffer": "scales",
      "type": "f32", "offset": 0, "dims": [["n", "n + 1", "k / 32"], ["k", "k / 32", 1], ["k", 32, 0]]}])";
  const auto also_clearing = [](std::string_view name) {
    return [name](QuantizerRun& run) {
      int8_kernel({})(run);
      run.output(name).back() = 0;
    };
  };
  const std::string any_padding = family_with(output + R"(, "padding": "any")");
  CHECK(check_quantizer_text(family_with(output), also_clearing("scales")).cause == "padding");
  CHECK(check_quantizer_text(any_padding, also_clearing("scales"), {.cases = 5}).passed);
  CHECK(check_quantizer_text(any_padding, also_clearing("output")).cause == "extra store");
}

TEST_CASE("a saved case has the same outputs, and a saved failure passes once the kernel is right") {
  const testing::ScratchFolder folder;
  const std::string by_slot = R"(, "layout": "vllm_nhd", "pages": 3, "page_size": 2, "slots": "slots")";
  for (const std::string& output : {R"("format": "q5_1")" + by_slot, R"("format": "q8_1", "initial": "zero")" + by_slot,
                                    R"("format": "mxfp8", "recipe": {"scale": "ceil_power"})" + by_slot}) {
    const quantizers::Quantizers family(Document::parse(family_with(output, R"(, "slots": {"role": "slots"})"), "."));
    const auto drawn = std::dynamic_pointer_cast<const quantizers::QuantizerCase>(family.draw(1, 2));
    drawn->save(folder.path() / "case.json", Buffers::Beside);
    const quantizers::Quantizers saved(Document::load(folder.path() / "case.json"));
    const auto back = std::dynamic_pointer_cast<const quantizers::QuantizerCase>(saved.draw(0, 0));
    CHECK(saved.is_case_file());
    CHECK(back->quantizer().recipe == drawn->quantizer().recipe);
    CHECK((expected_pieces(back->encoding()) == expected_pieces(drawn->encoding())));
  }
  const std::filesystem::path failures = folder.path() / "failures";
  CHECK_FALSE(check_quantizer_text(int8_family(), int8_kernel({.ties_away = true}), {.failures = failures}).passed);
  const std::filesystem::path file = std::filesystem::directory_iterator(failures)->path();
  CHECK(check_quantizer(file, int8_kernel({.ties_away = true})).cause == "another recipe");
  CHECK(check_quantizer(file, int8_kernel({})).passed);
}

TEST_CASE("an output that cannot be encoded is refused, with its cause") {
  const auto [output, cause] = GENERATE(table<std::string, std::string>({
      {R"("format": "iq4_nl")", "codebook"},
      {R"("format": "q8_O")", "did you mean"},
      {R"("type": "e4m3", "recipe": {"scale": "absmax"})", "computes"},
      {R"("type": "e4m3", "recipe": {"rounding": "add_half"})", "integer type"},
      {R"("type": "e4m3", "recipe": {"aply": "divide"})", R"(did you mean "apply")"},
      {R"("type": "e4m3", "computes": ["s"])", "none of its tensors"},
      {R"("type": "e4m3", "computes": ["x"])", "not among"},
      {R"("format": "mxfp4", "recipe": {"scale": "absmax"})", "floor_power"},
      {R"("format": "q8_0", "recipe": {"target": 0})", "above 0"},
      {R"("type": "i8", "scales": [{"buffer": "output", "type": "f32", "dims": []}])",
       "two fields lie in output byte 0"},
      {R"("type": "i8", "dims": [["k", "k", 0]])", "OutputOverlaps"},
  }));
  CHECK_THROWS_WITH(check_quantizer_text(family_with(output), {}), Contains(cause));
}
