// Variables, preconditions and shrinking.
#include "families/family.hpp"

#include "families/starter.hpp"
#include "files/tests/complaint.hpp"
#include "formats/catalog.hpp"
#include "support/files.hpp"

#include <tile_verify/case_file.hpp>

#include <catch2/catch.hpp>

#include <set>

using namespace tile_verify;
using namespace tile_verify::testing;
using Catch::Contains;

namespace {

// A copy of an m by n matrix. `more` are keys of the root.
std::unique_ptr<CaseSource> matrix_family(const std::string& variables, const std::string& more = R"("require": [])") {
  return family_source(Document::parse(R"({"version": 1, "variables": {)" + variables + "}, " + more + R"(,
    "space": [["m", "m"], ["n", "n"]], "buffers": {"x": {"role": "data"}},
    "operand": {"format": "f16", "buffer": "x"}})",
                                       "/project", "a.json"));
}

Index m_of(const Case& c) { return c.space.axes[0].extent; }
Index n_of(const Case& c) { return c.space.axes[1].extent; }

Shrunk shrunk(const CaseSource& family, const StillFails& fails) {
  Index index = 0;
  while (index < 5000 && !fails(family.draw(1, index))) ++index;
  REQUIRE(index < 5000);
  return family.shrink(1, index, fails);
}

}  // namespace

TEST_CASE("a family draws every value of its variables and no other, in whatever order they are declared") {
  const auto family =
      matrix_family(R"("n": {"min": "m + 1", "max": "top", "multiple_of": "m"}, "top": "4 * m + 1", "m": [5, 3])",
                    R"("require": "n != 9")");
  std::set<std::pair<Index, Index>> drawn;
  for (Index i = 0; i < 200; ++i) {
    const Case c = family->draw(1, i);
    drawn.emplace(m_of(c), n_of(c));
  }
  CHECK(drawn == std::set<std::pair<Index, Index>>{{3, 6}, {3, 12}, {5, 10}, {5, 15}, {5, 20}});
}

TEST_CASE("a case depends on the seed and its index alone, and saves as a plain case") {
  const std::string variables = R"("m": {"min": 1, "max": 9}, "n": {"min": 1, "max": 99})";
  const Case c = matrix_family(variables)->draw(7, 3);
  CHECK(matrix_family(variables)->draw(7, 3) == c);
  CHECK(matrix_family(variables)->draw(8, 3) != c);
  CHECK(parse_case(case_text(c, "."), ".") == c);
}

TEST_CASE("a range favours the multiples of another variable, give or take one") {
  const auto family = matrix_family(R"("page": 1237, "m": "1 + 0 * page", "n": {"min": 1, "max": 4000})");
  std::set<Index> remainders;
  for (Index i = 0; i < 200; ++i) remainders.insert(n_of(family->draw(1, i)) % 1237);
  CHECK((remainders.contains(1236) && remainders.contains(0)));
}

TEST_CASE("words, floats and records reach a kernel's name, flags and arguments") {
  const auto family = matrix_family(
      R"("m": 2, "n": "t.n", "t": [{"n": "m * 4", "cpp": "__half", "out": "f16"}], "scale": [0.3])",
      R"json("output": {"type": "{t.out}"}, "kernel": {"source": "k.cu", "entry": "copy<{t.cpp}, {n}>", "flags": ["-DA={{{m + 1}}"],
         "grid": ["ceil_div(n, 3)"], "shared": "4 * n", "args": [{"f32": "scale"}, {"bool": "n > m"}]})json");
  const Case c = family->draw(1, 0);
  CHECK(c.output.type == OutputType::F16);
  CHECK(c.kernel->entry == "copy<__half, 8>");
  CHECK(c.kernel->flags == std::vector<std::string>{"-DA={3}"});
  CHECK(c.kernel->grid[0] == 3);
  CHECK(c.kernel->shared_bytes == 32);
  CHECK(c.kernel->arguments ==
        std::vector<Argument>{ScalarArgument{ScalarType::F32, F32::of(0.3F).bits}, ScalarArgument{ScalarType::U8, 1}});
}

TEST_CASE("a failure shrinks to the smallest case that the preconditions allow") {
  const auto family =
      matrix_family(R"("m": {"min": 1, "max": 20}, "n": {"min": 1, "max": 900})", R"("require": ["n % 7 == 3"])");
  bool kept_precondition = true;
  const Shrunk result = shrunk(*family, [&](const Case& c) {
    kept_precondition = kept_precondition && n_of(c) % 7 == 3;
    return m_of(c) >= 3 && n_of(c) > 100;
  });
  CHECK(result.variables == "m=3, n=101");
  CHECK(result.smallest.space.cells() == 303);
  CHECK(kept_precondition);
}

TEST_CASE("variables that a precondition ties together shrink together") {
  const auto family =
      matrix_family(R"("m": {"min": 1, "max": 30}, "n": {"min": 1, "max": 30})", R"("require": "m == n")");
  CHECK(shrunk(*family, [](const Case& c) { return m_of(c) > 1; }).variables == "m=2, n=2");
}

TEST_CASE("a large failure that cannot shrink costs a few runs, and one that can still does") {
  const auto family = matrix_family(R"("m": {"min": 1, "max": 128}, "n": {"min": 1, "max": 1000})");
  Index index = 0;
  while (family->draw(1, index).space.cells() != 128'000) ++index;
  Index cells_run = 0;
  const Shrunk same = family->shrink(1, index, [&](const Case& c) {
    cells_run += c.space.cells();
    return false;
  });
  CHECK(same.variables == "m=128, n=1000");
  CHECK(cells_run <= Index{5} * 128'000);
  CHECK(family->shrink(1, index, [](const Case& c) { return n_of(c) > 990; }).variables == "m=1, n=991");
}

TEST_CASE("a list shrinks to the item that matters") {
  const auto family = matrix_family(
      R"json("m": {"min": 1, "max": 6}, "lens": {"count": "m", "min": 1, "max": 70}, "n": "max(lens)")json");
  CHECK(shrunk(*family, [](const Case& c) { return n_of(c) > 32; }).variables == "m=1, lens=[33]");
}

TEST_CASE("preconditions that reject nearly everything give no verdict, and the worst is named") {
  CHECK_THROWS_AS(matrix_family(R"("m": {"min": 1, "max": 2}, "n": {"min": 3, "max": "m"})"), NothingToDraw);
  CHECK_THROWS_WITH(
      matrix_family(R"("m": 1, "n": {"min": 1, "max": 100000})", R"("require": ["n > 1", "n == 77777"])"),
      Contains("a.json: the preconditions reject nearly everything") && Contains(R"(require[1] fails "n == 77777")"));
}

TEST_CASE("a mistake in a family is named with its place, its cause and the nearest valid name") {
  const auto [variables, message] = GENERATE(table<std::string, std::string>({
      {R"("m": [1, 2], "n": "1 ? 1 : bacth", "batch": 1)",
       R"(a.json:1: variables.n: Malformed: there is no variable "bacth"; did you mean "batch"?)"},
      {R"("m": 1, "n": {"min": 1, "maks": 4})", R"(variables.n.maks: Malformed: unknown key "maks")"},
      {R"("m": 1, "n": {"min": 1})", R"(variables.n: Malformed: the key "max" is missing)"},
      {R"("m": 1, "n": {"min": 1, "max": 7, "multiple_of": 8})", "there is no multiple of 8 from 1 to 7"},
      {R"("m": "n", "n": "m + 1")", R"("m" depends on itself: m -> n -> m)"},
      {R"("m": 1, "n": {"count": 2, "max": 4})", R"(space[1][1]: Malformed: "n" is a list, and a number is needed)"},
      {R"("m": 1, "n": [])", "at least one"},
      {R"("m": 1, "n": 1, "head-size": 1)", R"("head-size" is not a name)"},
      {R"("m": 1, "n": 1, "t": [{"a": 1}, {"b": 1}])", R"(variables.t[1].b: Malformed: unknown key "b")"},
      {R"("m": 1, "n": 0.5)", "expected an integer"},
      {R"("m": [100000], "n": 100000)", "TooLarge"},
  }));
  CHECK_THAT(complaint_of([text = variables] { matrix_family(text); }), Contains(message));
  CHECK_THAT(complaint_of([] { matrix_family(R"("m": 1, "n": 1)", R"("requires": [])"); }),
             Contains(R"(did you mean "require"?)"));
}

TEST_CASE("a case that only some values break is refused with those values") {
  const std::string message = complaint_of([] {
    const auto family = matrix_family(R"("m": [1], "n": {"min": 0, "max": 50})");
    for (Index i = 0; i < 200; ++i) family->draw(1, i);
  });
  CHECK_THAT(message, Contains("space[1][1]: Malformed: must be at least 1, and is 0 (with m=1, n=0)"));
}

TEST_CASE("a plain case is no family, and one role makes it one") {
  const std::string plain = R"({"version": 1, "space": [["i", 2]], "buffers": {"x": {"hex": "0102"}},
                                "operand": {"buffer": "x", "type": "u8", "dims": [["i", 2, 1]]}})";
  const ScratchFolder folder;
  CHECK(open_family(folder.write("plain.json", plain)) == nullptr);
  CHECK(open_family(folder.write("role.json", replaced(plain, R"("hex": "0102")", R"("role": "data")"))) != nullptr);
}

TEST_CASE("the starter and the example of every format and layout draw valid cases") {
  std::vector<StarterOptions> all;
  for (const Format& format : all_formats()) all.push_back({std::string(format.name)});
  for (const LayoutRecipe& layout : all_layouts()) {
    all.push_back({std::string(layout.name)});
    if (layout.order != PageOrder::None) all.push_back({std::string(layout.name), true});
  }
  for (StarterOptions& options : all) {
    INFO(options.name);
    options.source = R"(my "{new}" kernel.cu)";
    const auto family = family_source(Document::parse(starter_text(options), "/project"));
    for (Index i = 0; i < 10; ++i) CHECK(family->draw(1, i).kernel->path == "/project/" + options.source);
    CHECK_NOTHROW(family_source(Document::parse(example_text(options), ".")));
  }
}
