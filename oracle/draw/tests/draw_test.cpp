#include "draw/draw.hpp"

#include <fmt/format.h>
#include <catch2/catch.hpp>
#include <tile_verify/case_file.hpp>
#include <tile_verify/generate.hpp>
#include <tile_verify/oracle.hpp>

#include "html.hpp"
#include "sheet.hpp"
#include "support/files.hpp"

using namespace tile_verify;
using namespace tile_verify::drawing;
using Catch::Contains;

namespace {

constexpr std::size_t kLargestPage = std::size_t{1} << 20;

Case example() { return load_case(testing::source_path("examples/paged-fp8.json")); }

std::string page_with_wrong(const Case& c, std::initializer_list<Index> elements) {
  Bytes output = expected_output(c);
  for (Index element : elements) output[static_cast<std::size_t>(element * output_element_bytes(c))] ^= 1;
  return draw_page(c, output, "case.json");
}

std::string path_of(std::string_view fill, std::string_view start) {
  return fmt::format(R"(<path fill="{}" d="{})", fill, start);
}

std::string framed(std::string_view tooltip) { return fmt::format(R"(stroke="{}"><title>{}<)", kWrongFill, tooltip); }

}  // namespace

TEST_CASE("a page names each tile's worker and step, each entry's page, and the masked cells") {
  const std::string page = draw_page(example(), std::nullopt, "case.json");
  CHECK_THAT(page, Contains("Walk: 14 tiles, 8 workers"));
  CHECK_THAT(page, Contains("b=1, s=30, d=0: cube (1, 0, 0) plane 1 unit 0, step 1") && Contains(">5:1<"));
  CHECK_THAT(page, Contains("row 1, column 2: page 4") && Contains(">-1<"));
  CHECK_THAT(page, Contains("first from row 1, column 1</title>"));
  // Boxes are 8 by 5 pixels, and the second sequence ends in row 40 + 17.
  CHECK_THAT(page, Contains(path_of(kMaskedFill, "M0 285h512")));
  // The wild entry lies past its sequence's end, so nothing looks it up.
  CHECK_THAT(page, !Contains(std::string(kWildFill)) && !Contains(std::string(kWrongFill)));
}

TEST_CASE("a wrong cell is marked with its tile, its entry and its page") {
  const std::string page = page_with_wrong(example(), {(40 + 16) * 64 + 3});
  CHECK_THAT(page, Contains("1 wrong cell<") && Contains("out[b=1, s=16, d=3]"));
  CHECK_THAT(page, Contains(path_of(kWrongFill, "M24 280h8v5h-8z\"")));
  CHECK_THAT(page, Contains(framed("b=1, s=12, d=0: cube (1, 0, 0) plane 2 unit 0, step 0")));
  CHECK_THAT(page, Contains(framed("row 1, column 1: page 3")) && Contains(framed("first from row 1, column 1")));
  CHECK_THAT(page_with_wrong(example(), {}), Contains("The output is right") && !Contains(std::string(kWrongFill)));
}

TEST_CASE("neighbouring wrong cells mark each of their tiles and entries") {
  constexpr Index kRow = 64;
  const std::string page = page_with_wrong(example(), {16 * kRow - 1, 16 * kRow, 18 * kRow - 1, 18 * kRow});
  CHECK_THAT(page, Contains(framed("row 0, column 0: page 4")) && Contains(framed("row 0, column 1: page 0")));
  CHECK_THAT(page, Contains(framed("b=0, s=18, d=0: cube (0, 0, 0) plane 3 unit 0, step 0")));
  CHECK_THAT(page, !Contains(framed("row 0, column 2: page 2")));
}

TEST_CASE("an output's layout is undone, and a wrong element outside every cell is counted") {
  const Case c = parse_case(R"({"version": 1, "space": [["n", 4]], "buffers": {"x": {"hex": "01020304"}},
    "operand": {"buffer": "x", "type": "u8", "dims": [["n", 4, 1]]},
    "output": {"size": 8, "offset": 6, "dims": [["n", 4, -2]]}})",
                            ".");
  const std::string page = page_with_wrong(c, {0, 1});
  CHECK_THAT(page, Contains("1 wrong cell, and 1 wrong element outside every cell"));
  CHECK_THAT(page, Contains(path_of(kWrongFill, "M72 0h24v24h-24z\"")));
}

TEST_CASE("one wrong cell among millions shows, on a small page") {
  const Case c = parse_case(R"({"version": 1, "space": [["b", 256], ["s", 2048], ["d", 4]],
    "levels": [{"scope": "cube", "cuts": [{"axis": "b", "tile": 1}, {"axis": "s", "tile": 8}]}],
    "buffers": {"pool": {"random": 1, "bytes": 1099511627776}, "table": {"random": 2, "bytes": 131072}},
    "operand": {"buffer": "pool", "type": "u8", "dims": [["b", 17179869184, 64], ["s", 16, 4], ["d", 4, 1]],
      "paging": {"sequence": "b", "position": "s",
                 "table": {"buffer": "table", "type": "u32", "dims": [["b", 256, 128], ["s", 128, 1]]}}},
    "output": {"type": "code"}})",
                            ".");
  const std::string page = page_with_wrong(c, {(201 * 2048 + 1001) * 4 + 1});
  CHECK_THAT(page, Contains("65,536 tiles, 65,536 workers") && Contains("Pool: 17,179,869,184 pages"));
  CHECK_THAT(page, Contains(path_of(kWrongFill, "M248 300h4v3h-4z\"")));
  CHECK_THAT(page, Contains(framed("b=201, s=1000, d=0: cube (201, 125, 0) plane 0 unit 0, step 0")));
  CHECK_THAT(page, Contains(R"("><title>row 201, column 62: page)"));
  CHECK(page.size() < kLargestPage);
}

TEST_CASE("a walk too long to run is not drawn, and the page says so") {
  const Case c = parse_case(R"({"version": 1, "space": [["n", 2147483648]],
    "levels": [{"scope": "walk", "cuts": [{"axis": "n", "tile": 1}]}], "buffers": {"x": {"hex": "01"}},
    "operand": {"buffer": "x", "type": "u8", "dims": []}})",
                            ".");
  CHECK_THAT(draw_page(c, std::nullopt, ""), Contains("Not drawn") && Contains("A box holds 131,072 cells"));
}

TEST_CASE("names stay text") {
  Case c = example();
  for (Axis& axis : c.space.axes) axis.name = "<b>\"&\x1b\xff" + axis.name;
  for (Buffer& buffer : c.buffers) buffer.name = "<script>" + buffer.name;
  const std::string page = draw_page(c, Bytes(expected_output(c).size()), "</title><script>");
  CHECK_THAT(page, !Contains("<b>") && !Contains("<script") && !Contains("\x1b") && !Contains("\xff"));
  CHECK_THAT(page, Contains("&#60;b&#62;&#34;&#38;\\x1b") && Contains("&#60;script&#62;pool"));
  CHECK(short_name("aéééééééé") == "aééééé…");
}

TEST_CASE("every generated case is drawn, with its focus in view") {
  for (Index i = 0; i < 300; ++i) {
    CAPTURE(i);
    const Case c = generate_case(5, i);
    const Index focus = i * 7919 % c.space.cells();
    const Views views = views_of(fold(c.space, kUnscaled, 8), 8, focus);
    REQUIRE(views.close.box_of(focus));
    CHECK(views.close.first_item(*views.close.box_of(focus)) == focus);
    CHECK(views.whole.value_or(views.close).box_of(c.space.cells() - 1));
    CHECK(draw_page(c, std::nullopt, "").size() < kLargestPage);
  }
}
