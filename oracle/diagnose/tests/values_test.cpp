// A wrong output is made by the oracle from another case, or by hand: never by the hypothesis that must explain it.
#include <catch2/catch.hpp>
#include <tile_verify/generate.hpp>

#include <cmath>
#include <cstring>

#include "diagnose/diagnose.hpp"
#include "diagnose/words.hpp"
#include "model/box.hpp"
#include "model/decode.hpp"
#include "tests/support.hpp"
#include "values/evidence.hpp"
#include "values/misread.hpp"

using namespace tile_verify;
using namespace tile_verify::testing;
using Catch::Contains;

namespace {

const std::string kGrouped = R"("space": [["k", 64]],
  "buffers": {"w": {"random": 5, "bytes": 64}, "s": {"type": "f32", "values": [0.3, 1.7, -0.9, 2.3]}},
  "operand": {"buffer": "w", "type": "u4", "dims": [["k", 64, 1]], "zero": 8,
    "scales": [{"buffer": "s", "type": "f32", "dims": [["k", 4, 1], ["k", 16, 0]]}]},
  "output": {"type": "f32"})";

// The kernel does what the case would mean with `from` changed to `to`.
Diagnosis mistaking(const std::string& keys, std::string_view from, std::string_view to) {
  return diagnose(case_of(keys), {.output = expected_output(case_of(replaced(keys, from, to)))});
}

// A row of codes, with more keys for the operand.
Case row_of(std::string_view type, std::string_view hex, int cells, std::string_view keys = "",
            std::string_view output = "f32") {
  return case_of(
      fmt::format(R"("space": [["k", {0}]], "buffers": {{"x": {{"hex": "{1}"}}}}, "output": {{"type": "{4}"}},
    "operand": {{"buffer": "x", "type": "{2}", "dims": [["k", {0}, 1]] {3}}})",
                  cells, hex, type, keys, output));
}

template <class Element = float>
Diagnosis giving(const Case& c, const std::vector<Element>& elements) {
  Bytes output(elements.size() * sizeof(Element));
  std::memcpy(output.data(), elements.data(), output.size());
  return diagnose(c, {.output = output});
}

// The right f32 output, but for these elements.
Diagnosis but_for(const Case& c, Index first, Index end, std::uint32_t bits) {
  Bytes output = expected_output(c);
  for (Index element = first; element < end; ++element) std::memcpy(&output[4 * element], &bits, 4);
  return diagnose(c, {.output = output});
}

// Takes the high field of a byte for the low one.
class HighFieldBackend final : public Backend {
 public:
  std::string_view name() const override { return "high field"; }
  Outcome run(const Case& c, const RunOptions& /*options*/) const override {
    Case mistaken = c;
    mistaken.operand.values.codes.offset = 1;
    return Observed{.output = expected_output(mistaken)};
  }
};

class MasklessBackend final : public Backend {
 public:
  std::string_view name() const override { return "maskless"; }
  Outcome run(const Case& c, const RunOptions& /*options*/) const override {
    Case mistaken = c;
    mistaken.operand.window.clear();
    return Observed{.output = expected_output(mistaken)};
  }
};

}  // namespace

TEST_CASE("a stale page is reported with its cell, read, pattern and source") {
  const Diagnosis found = mistaking(kPaged, "[5, 0, 3, 6, 2, 1]", "[5, 5, 3, 6, 6, 1]");
  CHECK(found.cause == "another page");
  const std::string text = text_of(found.lines);
  CHECK_THAT(text, Catch::StartsWith("out[b=0, s=4, d=0]   expected 0x") && Contains("56 of 192 cells differ"));
  CHECK_THAT(text, Contains("expected: table[0, 1] = 0  ->  page 0, slot 0  ->  pool byte 0"));
  CHECK_THAT(text, Contains("pattern: 56 of the 64 cells with s in 4-7"));
  CHECK_THAT(text, Contains("likely: the value is page 5's, from table[0, 0], as if the page was not looked up again "
                            "at a page boundary\n"));
}

TEST_CASE("the pattern gives a period, or the few runs and codes that scattered cells share") {
  CHECK_THAT(text_of(mistaking(kGrouped, "0.3, 1.7, -0.9, 2.3", "0.3, 0.3, -0.9, -0.9").lines),
             Contains("with k % 32 in 16-31"));
  std::string codes;
  std::vector<float> values;
  for (int k = 0; k < 100; ++k) {
    const bool is_negative = k >= 40 && k <= 60 && k % 2 == 0;
    codes += is_negative ? "80" : "01";
    values.push_back(is_negative ? 128 : 1);
  }
  CHECK_THAT(text_of(giving(row_of("i8", codes, 100), values).lines),
             Contains("11 of the 21 cells with k in 40-60; all have code 0x80"));
}

TEST_CASE("a wrong address is named from the output alone") {
  CHECK(mistaking(kPaged, R"(["b", 8, 40])", R"(["b", 8, 32])").cause == "stride from the shape");
  CHECK(mistaking(replaced(kPaged, "[5, 0,", "[5, -1,"), "-1,", "0,").cause == "wild table entry");
  const std::string vast =
      replaced(replaced(kPaged, "640", "17179869184"), R"(["b", 8, 40])", R"(["b", 131072, 65536])");
  CHECK(mistaking(replaced(vast, "[5, 0,", "[5, 32775,"), "32775", "7").cause == "wrapped offset");
  const std::string many = replaced(replaced(kPaged, "640", "8000000"), R"(["b", 8, 40])", R"(["b", 100000, 40])");
  CHECK(mistaking(replaced(many, "[5, 0,", "[5, 65543,"), "65543", "7").cause == "narrow page id");
  CHECK(mistaking(replaced(kGrouped, R"("zero")", R"("offset": 24, "zero")"), "24,", "0,").cause == "ignored offset");
  CHECK(mistaking(kGrouped, R"("zero")", R"("offset": 2, "zero")").cause == "neighbouring cell");
  CHECK(mistaking(kGrouped, R"([["k", 64, 1]])", R"([["k", 32, 2], ["k", 2, -1]], "offset": 1)").cause ==
        "field order");
  CHECK(mistaking(kGrouped, "0.3, 1.7, -0.9, 2.3", "0.3, 0.3, -0.9, -0.9").cause == "another group's scale");
}

TEST_CASE("a wrong mask or store is named from the output alone") {
  const std::string shorter = replaced(kPaged, "[12, 7]", "[5, 2]");
  CHECK(mistaking(shorter, "[5, 2]", "[6, 3]").cause == "mask edge");
  CHECK(mistaking(replaced(kPaged, "[12, 7]", "[0, 2]"), "[0, 2]", "[12, 12]").cause == "ignored mask");
  const Diagnosis fill = mistaking(kPaged, R"("zero")", R"("untouched")");
  CHECK(fill.cause == "masked fill");
  CHECK_THAT(text_of(fill.lines), Contains(R"("masked": "untouched")"));
  CHECK(but_for(case_of(kPaged), 8, 16, 0xA5A5A5A5).cause == "never written");
  const Case masked = row_of("f16", "003c0040007c00c00044", 5, R"(, "window": [{"axis": "k", "until": 1}])");
  CHECK(giving(masked, {1, 0, NAN, -0.0F, 0}).cause == "masked value times zero");
}

TEST_CASE("a wrong decoding is named from the output alone") {
  CHECK(giving(row_of("i8", "0180fe7f", 4), {1, 128, 254, 127}).cause == "sign extension");
  CHECK(giving(row_of("u8", "09010a03", 4, R"(, "zero": 8)"), {1, 249, 2, 251}).cause == "unsigned zero point");
  CHECK(giving(row_of("e4m3", "3c44c1", 3), {1, 4, -2.5}).cause == "wrong type");
  CHECK(mistaking(kGrouped, R"("zero": 8)", R"("zero": 7)").cause == "wrong decoding step");
  CHECK(giving(row_of("e4m3", "387fff", 3), {1, 480, -480}).cause == "special code");
  const Case affine = row_of("u8", "030a0d", 3, R"(, "scales": [0.1], "bias": -1)");
  CHECK(
      giving(affine, {std::fma(3.0F, 0.1F, -1.0F), std::fma(10.0F, 0.1F, -1.0F), std::fma(13.0F, 0.1F, -1.0F)}).cause ==
      "order of operations");
  CHECK(giving<std::uint16_t>(row_of("f32", "ffff803f00c00040", 2, "", "bf16"), {0x3F80, 0x4000}).cause == "rounding");
}

TEST_CASE("the key of the contract that would allow a difference is offered") {
  const Diagnosis zeros = giving(row_of("i8", "0001", 2, R"(, "scales": [-2])"), {0, -2});
  CHECK(zeros.cause == "sign of zero");
  CHECK_THAT(text_of(zeros.lines), Contains(R"("any_zero_sign": true)") && !Contains("flushed_subnormals"));
  const Diagnosis flushed = giving(row_of("f32", "010000000000803f00100080", 3), {0, 1, -0.0F});
  CHECK(flushed.cause == "flushed subnormals");
  CHECK_THAT(text_of(flushed.lines), Contains(R"("flushed_subnormals": true)"));
  CHECK_THAT(text_of(mistaking(kGrouped, "0.3", "0.4").lines), !Contains("contract"));
}

TEST_CASE("no cause is named where one cell defies it") {
  Bytes output = expected_output(case_of(replaced(kPaged, "[5, 0, 3, 6, 2, 1]", "[5, 5, 3, 6, 6, 1]")));
  output[sizeof(float) * 40] ^= 1;
  const Diagnosis found = diagnose(case_of(kPaged), {.output = output});
  CHECK(found.cause.empty());
  CHECK(found.lines.back() == ReportLine{"likely", "no single cause found"});
}

TEST_CASE("one 4-bit code could be chance, until the case is run on other values") {
  const Case c = row_of("u4", "21", 1);
  const HighFieldBackend backend;
  const Observed observed = std::get<Observed>(backend.run(c, {}));
  CHECK(diagnose(c, observed).cause.empty());
  CHECK(diagnose_shrunk(c, observed, backend, {}).diagnosis.cause == "field order");
}

TEST_CASE("a larger failure decides between the causes that fit a shrunk one") {
  const auto until_first = [](int cells) {
    return row_of("u16", "010002000300040005000600", cells, R"(, "window": [{"axis": "k", "until": 1}])");
  };
  const MasklessBackend backend;
  const auto run = [&](const Case& c) { return std::get<Observed>(backend.run(c, {})); };
  EarlierFailures earlier;
  CHECK(diagnose_shrunk(until_first(2), run(until_first(2)), backend, earlier).diagnosis.cause.empty());
  earlier.add(until_first(6), run(until_first(6)));
  CHECK(diagnose_shrunk(until_first(2), run(until_first(2)), backend, earlier).diagnosis.cause == "ignored mask");
}

TEST_CASE("a cause in a large output is confirmed beyond the cells that were screened") {
  const std::string large = R"("space": [["k", 40000]], "buffers": {"x": {"random": 1, "bytes": 40000}},
    "operand": {"buffer": "x", "type": "i8", "dims": [["k", 40000, 1]]})";
  Bytes output = expected_output(case_of(replaced(large, "i8", "u8")));
  CHECK(diagnose(case_of(large), {.output = output}).cause == "sign extension");
  output[sizeof(float) * 31337] ^= 1;
  CHECK(diagnose(case_of(large), {.output = output}).cause.empty());
}

TEST_CASE("explain traces one cell") {
  const std::string text = text_of(explain(case_of(kPaged), {{1, 5, 3}}));
  CHECK_THAT(text, Contains("s=5 lies inside [0, 7)") && Contains("table[1, 1] = 2  ->  page 2, slot 1") &&
                       Contains("byte: pool byte 182") && Contains("element 139, byte 556"));
  CHECK_THAT(text_of(explain(case_of(kPaged), {{1, 7, 0}})), Contains("masked, so +0") && !Contains("page:"));
  CHECK_THROWS_WITH(explain(case_of(kPaged), {{2, 0, 0}}), Contains("b=2 lies outside the space"));
}

TEST_CASE("a replay with no mistake is the model's read") {
  for (Index index = 0; index < 300; ++index) {
    const Case c = generate_case(1, index);
    for (Index cell : diagnosis::spread_over(c.space.cells(), 16)) {
      const Coords x = model::cell_at(c.space, cell);
      const auto bits = model::output_bits_at(c, model::operand_place(c, x)).value_or(diagnosis::unwritten_bits(c));
      if (!diagnosis::same_bits(c, diagnosis::replay(c, {}, x).bits, bits)) FAIL("case " << index << ", cell " << cell);
    }
  }
}

TEST_CASE("noise in a generated case's output is given no cause") {
  Index tried = 0;
  for (Index index = 0; index < 300; ++index) {
    const Case c = generate_case(2, index);
    if (c.space.cells() > 4096 || output_elements(c) > 4096 || output_elements(c) < 3) continue;
    Bytes output = expected_output(c);
    const Index bytes = output_element_bytes(c);
    const Buffer noise{"noise", RandomBytes{static_cast<std::uint64_t>(index), 3 * bytes}};
    noise.read(0, std::span(output).subspan(index % (output_elements(c) - 2) * bytes, 3 * bytes));
    const Diagnosis found = diagnose(c, {.output = output});
    if (!found.cause.empty()) FAIL("case " << index << ": " << text_of(found.lines));
    tried += found.lines.empty() ? 0 : 1;
  }
  CHECK(tried > 100);
}
