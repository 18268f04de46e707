#include "expect/compared_output.hpp"

#include <tile_verify/generate.hpp>
#include <tile_verify/oracle.hpp>
#include <tile_verify/validate.hpp>

#include <catch2/catch.hpp>
#include <random>
#include <set>

#include "case/outputs.hpp"
#include "expect/compare.hpp"
#include "model/output.hpp"
#include "model/window.hpp"

namespace tile_verify {
namespace {

// Pieces of a few bytes, cut anywhere, that cover each byte which differs from the initial one.
std::vector<Patch> pieces_that_changed(const Bytes& before, const Bytes& after, std::mt19937& random) {
  std::vector<Patch> pieces;
  for (Index at = 0, size = 0; at < std::ssize(after); at += size) {
    size = std::min<Index>(static_cast<Index>(1 + random() % 40), std::ssize(after) - at);
    const Bytes bytes(after.begin() + at, after.begin() + at + size);
    if (!std::equal(bytes.begin(), bytes.end(), before.begin() + at) || random() % 16 == 0)
      pieces.push_back({at, bytes});
  }
  return pieces;
}

TEST_CASE("an output in pieces has the wrong elements that it has whole, whatever it started as") {
  std::mt19937 random(1);
  int with_wrong_elements = 0;
  for (Index index = 0; index < 300; ++index) {
    CAPTURE(index);
    Case c = generate_case(5, index, {.max_cells = 256});
    c.levels.clear();
    c.read = {};
    c.kernel.emplace();
    if (c.output.layout) c.output.layout->size += 500;
    if (index % 3 == 1) c.output.initial = Initial::Zero;
    if (index % 3 == 2) c.output.buffer = c.add_buffer({"in place", RandomBytes{7, output_size(c)}});
    REQUIRE(is_valid(c));
    const Bytes expected = model::output_of(c);
    REQUIRE(expected_output(c) == expected);
    const Bytes before = initial_output(c).read_all();
    Bytes actual = expected;
    for (auto mistakes = random() % 4; mistakes > 0; --mistakes) {
      const std::size_t at = random() % actual.size();
      actual[at] = random() % 2 == 0 ? before[at] : actual[at] ^ 1;
    }
    const std::vector<Index> wrong = wrong_elements(c, expected, actual);
    const Observed in_pieces{.pieces = {pieces_that_changed(before, actual, random)}};
    REQUIRE(ComparedOutput(c, in_pieces).wrong_elements() == wrong);
    REQUIRE(judge(c, in_pieces).has_value() == !wrong.empty());
    with_wrong_elements += wrong.empty() ? 0 : 1;
  }
  CHECK(with_wrong_elements > 100);
}

TEST_CASE("an output is refused exactly where two cells land on one element") {
  std::mt19937 random(2);
  int refused = 0;
  for (Index index = 0; index < 1500; ++index) {
    Case c = generate_case(6, index, {.max_cells = 64});
    if (!c.output.layout || c.output.layout->dims.empty()) continue;
    std::vector<Dim>& dims = c.output.layout->dims;
    const auto dim = dims.begin() + static_cast<Index>(random() % dims.size());
    if (random() % 2 == 0) {
      dim->stride /= 2;
    } else {
      dims.erase(dim);
    }
    std::optional<Refusal> refusal;
    try {
      validate(c);
    } catch (const Refused& cause) {
      refusal = cause.refusal();
    }
    if (refusal && refusal != Refusal::OutputOverlaps) continue;
    std::set<Index> taken;
    bool overlaps = false;
    model::for_each_cell(c.space, [&](const Coords& x) {
      if (const auto element = model::output_element(c, x)) overlaps |= !taken.insert(*element).second;
    });
    CAPTURE(index);
    REQUIRE(refusal.has_value() == overlaps);
    refused += overlaps ? 1 : 0;
  }
  CHECK(refused > 20);
}

TEST_CASE("outputs that share a buffer answer for their own cells, and together for the rest") {
  const Index size = GENERATE(Index{8}, Index{1} << 36);
  Case c{.space = {{{"i", 2}}}, .kernel = UserKernel{}};
  c.operand.values.codes = {c.add_buffer({"x", StoredBytes::owning({1, 2})}), Type::U8, {{AxisId{0}, 2, 1}}};
  c.output = {.type = OutputType::Code,
              .layout = OutputLayout{size, {{AxisId{0}, 2, 2}}},
              .buffer = c.add_buffer({"both", FilledBytes{{9}, size}}),
              .name = "even"};
  c.more_outputs = {{c.space, c.operand, c.output}};
  c.more_outputs[0].output.name = "odd";
  c.more_outputs[0].output.layout->offset = 1;
  validate(c);
  using Wrong = std::vector<std::vector<Index>>;
  const auto wrong_with = [&](const std::vector<Patch>& pieces) {
    Wrong wrong;
    for (const OutputRun& run : split_by_output(c, {.pieces = {pieces, pieces}}))
      wrong.push_back(ComparedOutput(run.single, run.observed).wrong_elements());
    return wrong;
  };
  CHECK(wrong_with({{0, {1, 1, 2, 2}}}) == Wrong{{}, {}});
  CHECK(wrong_with({{0, {1, 1, 2}}}) == Wrong{{}, {3}});
  CHECK(wrong_with({{0, {5, 1, 2, 2}}}) == Wrong{{0}, {}});
  CHECK(wrong_with({{0, {1, 1, 2, 2}}, {size - 1, {0}}}) == Wrong{{size - 1}, {size - 1}});
  CHECK_THROWS_WITH(judge(c, {.output = Bytes(8)}), Catch::Contains("2 outputs"));
}

}  // namespace
}  // namespace tile_verify
