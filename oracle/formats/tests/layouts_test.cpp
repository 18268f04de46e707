// Each layout against its offset formula. The pool holds each element's own index.
#include "files/tests/complaint.hpp"
#include "model/output.hpp"

#include <tile_verify/case_file.hpp>
#include <tile_verify/formats.hpp>
#include <tile_verify/validate.hpp>

#include <fmt/format.h>
#include <catch2/catch.hpp>

using namespace tile_verify;

namespace {

constexpr Index P = 4, H = 3, D = 16, X = 8;  // X values of 16 bits make 16 bytes.
constexpr Index kUnwritten = 0xA5A5;

using Offset = Index (*)(Index p, Index o, Index h, Index d);
Index nhd(Index p, Index o, Index h, Index d) { return ((p * P + o) * H + h) * D + d; }
Index hnd(Index p, Index o, Index h, Index d) { return ((p * H + h) * P + o) * D + d; }
Index old_k(Index p, Index o, Index h, Index d) { return (((p * H + h) * (D / X) + d / X) * P + o) * X + d % X; }
Index old_v(Index p, Index o, Index h, Index d) { return ((p * H + h) * D + d) * P + o; }
Index second_of_two(Index p, Index o, Index h, Index d) { return nhd(2 * p + 1, o, h, d); }

std::vector<Index> layout_output(std::string_view space, std::string_view operand, std::string_view output = "") {
  std::string counting = "0";
  for (int i = 1; i < 2000; ++i) counting += fmt::format(",{}", i);
  const Case c = parse_case(fmt::format(R"({{"version": 1, "space": {}, "buffers": {{
      "pool": {{"type": "u16", "values": [{}]}},
      "table": {{"type": "i64", "values": [4, 1, -1, 2, -1, -1]}}, "lens": {{"type": "i32", "values": [6, 3]}},
      "indices": {{"type": "i32", "values": [4, 1, 2]}}, "indptr": {{"type": "i32", "values": [0, 2, 3]}},
      "last": {{"type": "i32", "values": [2, 3]}}, "slots": {{"type": "i64", "values": [13, -1, 2]}},
      "totals": {{"type": "i32", "values": [0, 6, 9]}}}},
    "operand": {{"buffer": "pool", "type": "u16", {}}}, "output": {{"type": "code" {}}}}})",
                                        space, counting, operand, output),
                            ".");
  const Bytes bytes = model::output_of(c);
  std::vector<Index> elements;
  for (Index i = 0; i < output_elements(c); ++i) elements.push_back(model::element_at(bytes, 2, i));
  return elements;
}

const std::string kBatch = R"([["b", 2], ["s", 7], ["h", 3], ["d", 16]])";
const std::string kByTable = R"("pages": 5, "page_size": 4, "table": "table", "lengths": "lens")";
const std::string kByCsr =
    R"("pages": 5, "page_size": 4, "table": "indices", "indptr": "indptr", "last_page_len": "last")";

// Sequence 0 has 6 tokens on pages 4 and 1, and sequence 1 has 3 on page 2.
std::vector<Index> gathered(Offset offset, bool packed = false) {
  std::vector<Index> expected;
  for (Index b = 0; b < 2; ++b) {
    for (Index i = 0; i < 7 * H * D; ++i) {
      const Index t = i / (H * D);
      const bool live = t < (b == 0 ? 6 : 3);
      if (live || !packed) expected.push_back(live ? offset(b == 1 ? 2 : t < P ? 4 : 1, t % P, i / D % H, i % D) : 0);
    }
  }
  return expected;
}

}  // namespace

TEST_CASE("a paged layout reads each token at its formula's offset") {
  const auto [keys, offset] = GENERATE(table<std::string, Offset>({
      {R"("layout": "vllm_nhd", )" + kByTable, nhd},
      {R"("layout": "vllm_hnd", )" + kByTable, hnd},
      {R"("layout": "vllm_old_k", )" + kByTable, old_k},
      {R"("layout": "vllm_old_v", )" + kByTable, old_v},
      {R"("layout": "flashinfer_nhd", )" + kByCsr, nhd},
      {R"("layout": "flashinfer_hnd", )" + kByCsr, hnd},
      {R"("layout": "vllm_nhd", "page_stride": 384, "offset": 192, )" + kByTable, second_of_two},
  }));
  INFO(keys);
  CHECK(layout_output(kBatch, keys) == gathered(offset));
}

TEST_CASE("SGLang's table names a slot for each token") {
  CHECK(layout_output(R"([["b", 2], ["s", 1], ["d", 2]])", R"("layout": "sglang", "pages": 5, "table": "table")") ==
        std::vector<Index>{8, 9, 4, 5});
}

TEST_CASE("a packed output has its sequences end to end, and a packed operand is read back from there") {
  CHECK(layout_output(kBatch, R"("layout": "vllm_nhd", )" + kByTable, R"(, "layout": "packed", "totals": "totals")") ==
        gathered(nhd, true));
  CHECK(layout_output(R"([["b", 2], ["s", 4], ["d", 1]])", R"("layout": "packed", "totals": "totals")") ==
        std::vector<Index>{0, 1, 2, 3, 6, 7, 8, 0});
  CHECK(layout_output(R"([["b", 2], ["s", 4]])", R"("layout": "packed", "totals": "totals")") ==
        std::vector<Index>{0, 1, 2, 3, 6, 7, 8, 0});
}

TEST_CASE("a writer fills the slots that it is given, and skips a negative one") {
  const auto [name, offset] = GENERATE(
      table<std::string, Offset>({{"vllm_nhd", nhd}, {"vllm_hnd", hnd}, {"vllm_old_k", old_k}, {"vllm_old_v", old_v}}));
  std::vector<Index> expected(5 * P * H * D, kUnwritten);
  for (Index i = 0; i < H * D; ++i) {
    expected.begin()[offset(13 / P, 13 % P, i / D, i % D)] = i;
    expected.begin()[offset(0, 2, i / D, i % D)] = 2 * H * D + i;
  }
  CHECK(layout_output(R"([["t", 3], ["h", 3], ["d", 16]])", R"("layout": "row_major")",
                      R"(, "pages": 5, "page_size": 4, "slots": "slots", "layout": ")" + name + '"') == expected);
}

TEST_CASE("a format's scales are paged with the pool that a layout gives it") {
  Case c{.space = {{{"b", 1}, {"s", 1}, {"d", 32}}}};
  const BufferId pool = c.add_buffer({"pool", FilledBytes{{0x22}, 48}});  // e2m1's 1
  c.add_buffer({"scales", StoredBytes::owning({127, 128, 130})});
  apply_layout(c, {.name = "sglang", .pages = 3, .table = c.add_buffer({"table", StoredBytes::owning({2, 0, 0, 0})})});
  apply_format(c, {"mxfp4", pool});
  validate(c);
  CHECK(model::element_at(model::output_of(c), 4, 31) == F32::of(8).bits);
}

TEST_CASE("a layout that does not fit says why") {
  const auto [keys, message] = GENERATE(table<std::string, std::string>({
      {R"("layout": "vllm_ndh")", R"(did you mean "vllm_nhd"?)"},
      {R"("layout": "vllm_nhd", "pages": 5, "table": "table")", R"(vllm_nhd needs "page_size")"},
      {R"("layout": "vllm_nhd", "pages": 5, "page_size": 4)", R"(needs "table" or "slots")"},
      {R"("layout": "vllm_nhd", "pages": 5, "page_size": 4, "table": "indices")", "3 entries are not 2 equal rows"},
      {R"("layout": "vllm_nhd", "pages": 5, "page_size": 4, "slots": "slots")", "needs the space [token, head, dim]"},
      {R"("layout": "packed", "totals": "lens")", R"("lens" has 2 entries, and needs 3)"},
      {R"("layout": "sglang", "page_size": 4)", R"(unknown key "page_size")"},
  }));
  CHECK_THAT(testing::complaint_of([text = keys] { layout_output(kBatch, text); }), Catch::Contains(message));
}
