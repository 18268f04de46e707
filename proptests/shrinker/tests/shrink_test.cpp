#include <tile_verify/generate.hpp>
#include <tile_verify/shrink.hpp>
#include <tile_verify/validate.hpp>

#include <catch2/catch.hpp>

#include "model/decode.hpp"
#include "model/paging.hpp"
#include "model/walk.hpp"

using namespace tile_verify;

namespace {

using Predicate = std::function<bool(const Case&)>;

// The first few generated cases that have a property, each shrunk while it keeps it.
std::vector<Case> minima(const Predicate& holds) {
  std::vector<Case> shrunk;
  for (Index i = 0; shrunk.size() < 8; ++i) {
    const Case c = generate_case(5, i);
    if (holds(c)) shrunk.push_back(shrink(c, holds));
  }
  return shrunk;
}

bool any_cell(const Case& c, const std::function<bool(const Coords&)>& holds) {
  bool found = false;
  model::for_each_cell(c.space, [&](const Coords& x) { found = found || holds(x); });
  return found;
}

}  // namespace

TEST_CASE("a case that always fails shrinks to one cell without features") {
  for (const Case& c : minima([](const Case&) { return true; })) {
    CHECK(c.space.rank() == 1);
    CHECK(c.space.cells() == 1);
    CHECK(c.levels.empty());
    CHECK(c.buffers.size() == 1);
    CHECK(c.operand == Operand{.values = {.codes = c.operand.values.codes}});
    CHECK(c.read == Read{});
    CHECK(c.output == Output{});
  }
}

TEST_CASE("one code anywhere in a case shrinks to the cell that reads it") {
  const auto reads_the_code = [](const Case& c) {
    return any_cell(
        c, [&](const Coords& x) { return model::code_of(c, c.operand.values, model::operand_place(c, x)) == 0x5A; });
  };
  for (const Case& c : minima(reads_the_code)) {
    CHECK(reads_the_code(c));
    CHECK(c.space.cells() == 1);
  }
}

TEST_CASE("a sequence on two pages shrinks to two cells") {
  const auto changes_page = [](const Case& c) {
    if (!c.operand.paging) return false;
    const Paging& paging = *c.operand.paging;
    return any_cell(c, [&](const Coords& x) {
      Coords next = x;
      if (++next[paging.position] == c.space[paging.position].extent) return false;
      const model::Place here = model::operand_place(c, x);
      const model::Place there = model::operand_place(c, next);
      return here.masked.empty() && there.masked.empty() && here.a[paging.sequence] != there.a[paging.sequence];
    });
  };
  for (const Case& c : minima(changes_page)) CHECK(c.space.cells() == 2);
}

TEST_CASE("a worker with three leaves shrinks to three cells") {
  const auto has_three_leaves = [](const Case& c) {
    const std::vector<Visit> visits = model::trace_of(c).visits;
    return visits.size() >= 3 && visits[0].worker == visits[2].worker;
  };
  for (const Case& c : minima(has_three_leaves)) CHECK(c.space.cells() <= 4);
}

TEST_CASE("shrinking repeats, and offers only valid cases") {
  for (Index i = 0; i < 40; ++i) {
    bool all_valid = true;
    const auto is_wide = [&](const Case& c) {
      all_valid = all_valid && is_valid(c);
      return c.space.cells() >= 7;
    };
    const Case c = generate_case(6, i);
    CHECK(shrink(c, is_wide) == shrink(c, is_wide));
    CHECK(all_valid);
    CHECK(std::ranges::all_of(smaller_cases(c),
                              [&](const Case& s) { return is_valid(s) && s.space.cells() <= c.space.cells(); }));
  }
}

TEST_CASE("a case with someone's own kernel is not shrunk") {
  Case c = generate_case(6, 0);
  c.levels.clear();
  c.read = {};
  c.kernel = UserKernel{.entry = "gather"};
  CHECK(shrink(c, [](const Case&) { return true; }) == c);
}

TEST_CASE("a large failure that cannot shrink costs a few runs, and one that can still does") {
  Case large{.space = {{{"m", 128}, {"n", 1000}}}};
  large.operand.values.codes = {
      large.add_buffer({"x", RandomBytes{1, 128'000}}), Type::U8, {{AxisId{0}, 128, 1000}, {AxisId{1}, 1000, 1}}};
  Index cells_run = 0;
  CHECK(shrink(large, [&](const Case& c) {
          cells_run += c.space.cells();
          return false;
        }) == large);
  CHECK(cells_run <= Index{5} * 128'000);
  CHECK(shrink(large, [](const Case& c) { return c.space.axes.back().extent > 990; }).space.cells() == 991);
}
