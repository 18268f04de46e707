#include "families/expression.hpp"

#include "files/tests/complaint.hpp"

#include <catch2/catch.hpp>

using namespace tile_verify;
using namespace tile_verify::family;

namespace {

std::string evaluated(const std::string& text) {
  return value_text(evaluate(parse_expression(text), [](std::string_view name) {
    return name == "lens" ? Value::list({3, 0, 17}) : Value::of(16);
  }));
}

}  // namespace

TEST_CASE("an expression has C's precedence, and division that rounds down") {
  const auto [text, value] = GENERATE(table<std::string, std::string>({
      {"1 + 2 * 3 - 4 - 1", "2"},
      {"(1 + 2) * -page", "-48"},
      {"-7 / 2", "-4"},
      {"-7 % 2", "1"},
      {"7 % -2", "-1"},
      {"1 << 4 + 1 >> 2", "8"},
      {"(page & page - 1) == 0", "1"},
      {"1 | 6 ^ 3 & ~0", "5"},
      {"1 < 2 == 2 >= 3 || !page", "0"},
      {"(3 < 2) < 1", "1"},
      {"range(3) * page + len(range(0))", "[0, 16, 32]"},
      {"0 ? 1 : 0 ? 2 : 0x10", "16"},
      {"min(4, 2, 3) + max(1, page)", "18"},
      {"ceil_div(17, page) + ceil_div(-17, page) + round_up(17, 8)", "25"},
      {"log2(page) + log2(31) + next_power_of_2(17) + next_power_of_2(page) + abs(-1)", "57"},
      {"(-9223372036854775807 - 1) % -1", "0"},
  }));
  INFO(text);
  CHECK(evaluated(text) == value);
}

TEST_CASE("a branch that is not taken is not evaluated") {
  CHECK(evaluated("page == 16 ? 1 : 1 / 0") == "1");
  CHECK(evaluated("0 && 1 / 0") == "0");
  CHECK(evaluated("page || 1 / 0") == "1");
}

TEST_CASE("an operator applies to each item of a list") {
  CHECK(evaluated("totals(ceil_div(lens, page))") == "[0, 1, 1, 3]");
  CHECK(evaluated("lens > 0 ? (lens - 1) % page + 1 : -1") == "[3, -1, 1]");
  CHECK(evaluated("max(lens - 4, 0)") == "[0, 0, 13]");
  CHECK(evaluated("max(lens) * 100 + sum(lens) + lens[0] * len(lens)") == "1729");
}

TEST_CASE("a mistake in an expression is explained") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"1 +", R"(expected a number, a name or '(', at the end of "1 +")"},
      {"2 page", "expected an operator, at character 3"},
      {"(1", "expected ')'"},
      {"ceildiv(1, 2)", R"(did you mean "ceil_div"?)"},
      {"ceil_div(1)", "ceil_div takes 2 arguments, not 1"},
      {"page // 2", "write '/', which rounds down"},
      {"1 < page <= 8", "comparisons do not chain"},
      {"0.5", R"("0.5" is not a 64-bit integer)"},
      {"9223372036854775808", "is not a 64-bit integer"},
      {"1 % 0", "1 is divided by zero"},
      {"(1 << 62) * 2", "does not fit in 64 bits"},
      {"(-9223372036854775807 - 1) / -1", "does not fit in 64 bits"},
      {"1 << 63", "a shift of 63"},
      {"lens[3]", "a list of 3 has no item 3"},
      {"lens + totals(lens)", "lists of 3 and 4 items do not match"},
      {"sum(page)", "expected a list"},
      {std::string(500, '('), "at most 48 deep"},
      {std::string(500, '-'), "at most 48 deep"},
      {std::string(2000, '1'), "at most 1000 characters"},
  }));
  CHECK_THAT(testing::complaint_of([source = text] { evaluated(source); }), Catch::Contains(message));
}
