#include <tile_verify/builder.hpp>
#include <tile_verify/consumer.hpp>
#include <tile_verify/refusal.hpp>

#include <catch2/catch.hpp>

#include <cmath>

#include "consumers/judge.hpp"

using namespace tile_verify;
using Catch::Contains;
using Floats = std::vector<float>;
using Doubles = std::vector<double>;

namespace {

Case dense(std::initializer_list<Axis> axes, Floats values) {
  return CaseBuilder(axes).buffer("values", std::move(values)).operand("values", Type::F32).build();
}

ConsumerCase matmul_of(const Case& x, const Case& w, bool k_first = false) {
  ConsumerCase c;
  c.operation = Matmul{c.add_input(x), c.add_input(w), k_first};
  validate(c);
  return c;
}

ConsumerCase dot_of(const Floats& x, const Floats& w) {
  return matmul_of(dense({{"m", 1}, {"k", std::ssize(x)}}, x), dense({{"n", 1}, {"k", std::ssize(w)}}, w));
}

ConsumerCase attention_of(const Case& q, const Case& k, const Case& v, float scale = 1) {
  ConsumerCase c;
  c.operation = Attention{c.add_input(q), c.add_input(k), c.add_input(v), F32::of(scale)};
  validate(c);
  return c;
}

// One sequence and one head of size 1, on pages 1 and 0 of two slots each.
Case paged(Floats pool, std::int32_t length) {
  return CaseBuilder({{"b", 1}, {"s", 4}, {"h", 1}, {"d", 1}})
      .buffer("pool", std::move(pool))
      .buffer("table", std::vector<std::int32_t>{1, 0})
      .buffer("lens", std::vector{length})
      .operand("pool", Type::F32)
      .paged({.pages = 2, .page_size = 2, .table = "table", .lengths = "lens"})
      .build();
}

// A zero query over the values 1, 2 and 6. The fourth slot is unused.
ConsumerCase mean_of_first(std::int32_t length) {
  return attention_of(dense({{"b", 1}, {"h", 1}, {"d", 1}}, {0}), paged({5, NAN, 3, 4}, length),
                      paged({6, NAN, 1, 2}, length));
}

Observed giving(const ConsumerCase& c, const Doubles& values) {
  return {.output = consumer::output_bytes(c.output, values)};
}

bool accepts(const ConsumerCase& c, const Doubles& values) { return !judge(c, reference_of(c), giving(c, values)); }

std::string likely(const ConsumerCase& c, const Doubles& values) {
  return diagnose(c, reference_of(c), giving(c, values)).lines.at(1).text;
}

}  // namespace

TEST_CASE("a matmul decodes its weights, and is exact on small integers") {
  const Case x = dense({{"m", 2}, {"k", 3}}, {1, 2, 3, 0, -1, 0});
  const auto w = [](std::initializer_list<Axis> axes) {
    return CaseBuilder(axes)
        .buffer("w", std::vector<std::int8_t>{2, -4, 6, 1, 3, -5})
        .operand("w", Type::I8)
        .scale(0.5F)
        .build();
  };
  const Reference by_rows = reference_of(matmul_of(x, w({{"n", 2}, {"k", 3}})));
  CHECK(by_rows.value == Doubles{6, -4, 2, -1.5});
  CHECK(by_rows.bound == Doubles(4, 0));
  CHECK(reference_of(matmul_of(x, w({{"k", 3}, {"n", 2}}), true)).value == Doubles{11.5, -8.5, -3, -0.5});
}

TEST_CASE("a matmul's bound is that of its accumulator, and of what cancels") {
  ConsumerCase c = dot_of({1, 1, 1}, {0x1p24F, 1, -0x1p24F});
  CHECK(reference_of(c).value == Doubles{1});
  // Three additions at 2^-23 and four partials at 2^-24, of a magnitude of 2^25.
  CHECK(reference_of(c).bound[0] == Approx(20).epsilon(1e-4));
  CHECK(accepts(c, {0}));  // From left to right, the 1 is lost.
  CHECK_FALSE(accepts(c, {22}));

  c = dot_of({1, 1}, {2048, 1});
  CHECK_FALSE(accepts(c, {2048}));
  c.precision.accumulator = OutputType::F16;
  CHECK(accepts(c, {2048}));
  CHECK_FALSE(accepts(c, {2040}));
}

TEST_CASE("a sum that may overflow its accumulator has no bound") {
  ConsumerCase c = dot_of({1, 1, 1}, {60000, 60000, -60000});
  CHECK(reference_of(c).bound == Doubles{0});
  c.precision.accumulator = OutputType::F16;
  CHECK(std::isinf(reference_of(c).bound[0]));
}

TEST_CASE("an exact result must be rounded correctly to the output's type") {
  ConsumerCase c = dot_of({1, 1}, {256, 3});
  c.output = OutputType::BF16;
  CHECK(accepts(c, {260}));  // 259 is a tie, and goes to even.
  CHECK_FALSE(accepts(c, {258}));
  CHECK_FALSE(accepts(c, {NAN}));
  CHECK_THROWS_AS(judge(c, reference_of(c), {.output = Bytes(4)}), BadInput);
}

TEST_CASE("attention weighs each V by the softmax of its scaled score") {
  const ConsumerCase c = attention_of(dense({{"b", 1}, {"h", 1}, {"d", 2}}, {2, 4}),
                                      dense({{"b", 1}, {"s", 2}, {"h", 1}, {"d", 2}}, {0, 0, -1, 1}),
                                      dense({{"b", 1}, {"s", 2}, {"h", 1}, {"d", 3}}, {1, 0, 10, 0, 1, 20}), 0.5F);
  const Reference reference = reference_of(c);  // The scores are 0 and 1.
  CHECK_THAT(reference.value,
             Catch::Approx(Doubles{0.2689414213699951, 0.7310585786300049, 17.31058578630005}).epsilon(1e-14));
  CHECK(accepts(c, {0.2689415, 0.7310585, 17.31059}));
  CHECK_FALSE(accepts(c, {0.26895, 0.7310585, 17.31059}));
}

TEST_CASE("consecutive query heads share a KV head") {
  const ConsumerCase c = attention_of(dense({{"b", 1}, {"h", 6}, {"d", 1}}, Floats(6, 1)),
                                      dense({{"b", 1}, {"s", 1}, {"h", 2}, {"d", 1}}, {1, 1}),
                                      dense({{"b", 1}, {"s", 1}, {"h", 2}, {"d", 1}}, {10, 20}));
  CHECK(reference_of(c).value == Doubles{10, 10, 10, 20, 20, 20});
  CHECK_THAT(likely(c, {10, 10, 10, 10, 20, 20}), Contains("query head 3 read KV head 0, not 1"));
}

TEST_CASE("attention reads through the table, up to the length and from the window") {
  ConsumerCase c = mean_of_first(3);
  CHECK(reference_of(c).value[0] == Approx(3).epsilon(1e-14));
  apply_sliding_window(c, 2);
  CHECK(reference_of(c).value[0] == Approx(4).epsilon(1e-14));
  CHECK_THROWS_WITH(reference_of(mean_of_first(4)), Contains("attention.k") && Contains("s=3") && Contains("finite"));
}

TEST_CASE("an empty row is 0, unless the case allows anything") {
  ConsumerCase c = mean_of_first(0);
  CHECK(accepts(c, {0}));
  CHECK_THAT(likely(c, {NAN}), Contains("sequence 0 sees no token"));
  std::get<Attention>(c.operation).empty_rows = EmptyRows::Any;
  CHECK(accepts(c, {NAN}));
}

TEST_CASE("a wrong sum names its term") {
  CHECK_THAT(likely(mean_of_first(3), {4}), Contains("token 0 (the first; table[0, 0] = 1, slot 0) is missing"));
  CHECK_THAT(likely(mean_of_first(3), {2.75}), Contains("token 1 (table[0, 0] = 1, slot 1) is counted twice"));
  CHECK_THAT(likely(mean_of_first(3), {2.25}), Contains("1 lane of zeros"));
  CHECK(likely(dot_of({1, 1, 1, 1}, {1, 10, 100, 1000}), {1001}) == "k=1 to 2 of 4 are missing");
}

TEST_CASE("inputs that do not fit together are refused") {
  const Case q = dense({{"b", 1}, {"h", 3}, {"d", 1}}, Floats(3));
  const Case kv = dense({{"b", 1}, {"s", 1}, {"h", 2}, {"d", 1}}, Floats(2));
  CHECK_THROWS_WITH(dot_of({1, 2}, {1, 2, 3}), Contains("x's k and w's differ: 2 and 3"));
  CHECK_THROWS_WITH(attention_of(q, kv, kv), Contains("3 heads are no multiple of 2 KV heads"));
  CHECK_THROWS_WITH(mean_of_first(5), Contains("sequence 0 is longer than the 4 positions"));
  CHECK_THROWS_WITH(attention_of(q, q, kv), Contains("attention.k") && Contains("needs 4"));
  CHECK_THROWS_WITH(attention_of(q, paged(Floats(4), 2), paged(Floats(4), 3)), Contains("must mask the same tokens"));
}
