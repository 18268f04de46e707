#include "functions.hpp"

#include "support/checked.hpp"
#include "support/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

namespace tile_verify::family {
namespace {

using Arguments = std::span<const Value>;

[[noreturn]] void refuse_value(const std::string& sentence) { throw Refused(Refusal::Malformed, "", sentence); }

// Calls `one` with item i of each argument, for every i. A number stands for a list of itself.
Value item_by_item(Arguments arguments, const std::function<Index(std::span<const Index>)>& one) {
  const auto list = std::ranges::find_if(arguments, &Value::is_list);
  Value result = list != arguments.end() ? *list : Value::of(0);
  for (const Value& argument : arguments) {
    if (argument.is_list && argument.items.size() != result.items.size())
      refuse_value(fmt::format("lists of {} and {} items do not match", result.items.size(), argument.items.size()));
  }
  std::vector<Index> items(arguments.size());
  for (std::size_t i = 0; i < result.items.size(); ++i) {
    for (std::size_t k = 0; k < items.size(); ++k) items[k] = arguments[k].items[arguments[k].is_list ? i : 0];
    result.items[i] = one(items);
  }
  return result;
}

const std::vector<Index>& list_of(const Value& value) {
  if (!value.is_list) refuse_value(fmt::format("expected a list, found the number {}", value.items[0]));
  return value.items;
}

Index floor_div(Index a, Index b) {
  if (b == 0) refuse_value(fmt::format("{} is divided by zero", a));
  if (b == -1) return checked::minus(0, a);
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

Index floor_mod(Index a, Index b) {
  if (b == 0) refuse_value(fmt::format("{} is divided by zero", a));
  const Index rest = b == -1 ? 0 : a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

Index ceiling_div(Index a, Index b) { return floor_div(a, b) + (floor_mod(a, b) != 0 ? 1 : 0); }

Index power_of_two(Index shift) {
  if (shift < 0 || shift > 62) refuse_value(fmt::format("a shift of {} is not from 0 to 62", shift));
  return Index{1} << shift;
}

Index unary(std::string_view symbol, Index a) {
  return symbol == "-" ? checked::minus(0, a) : symbol == "~" ? ~a : Index{a == 0};
}

Index binary(std::string_view symbol, Index a, Index b) {
  if (symbol == "+") return checked::plus(a, b);
  if (symbol == "-") return checked::minus(a, b);
  if (symbol == "*") return checked::times(a, b);
  if (symbol == "/") return floor_div(a, b);
  if (symbol == "%") return floor_mod(a, b);
  if (symbol == "<<") return checked::times(a, power_of_two(b));
  if (symbol == ">>") return floor_div(a, power_of_two(b));
  if (symbol == "&") return a & b;
  if (symbol == "|") return a | b;
  if (symbol == "^") return a ^ b;
  if (symbol == "<") return a < b;
  if (symbol == "<=") return a <= b;
  if (symbol == ">") return a > b;
  if (symbol == ">=") return a >= b;
  if (symbol == "==") return a == b;
  if (symbol == "!=") return a != b;
  return symbol == "&&" ? a != 0 && b != 0 : a != 0 || b != 0;
}

Value item_of(const Value& list, const Value& places) {
  const std::vector<Index>& items = list_of(list);
  return item_by_item({&places, 1}, [&](std::span<const Index> place) {
    if (place[0] < 0 || place[0] >= std::ssize(items))
      refuse_value(fmt::format("a list of {} has no item {}", items.size(), place[0]));
    return items[static_cast<std::size_t>(place[0])];
  });
}

// Of one list's items, or of several arguments.
template <class Before>
Value extreme(Arguments arguments) {
  const auto first = [](std::span<const Index> items) {
    if (items.empty()) refuse_value("an empty list has no min or max");
    return std::ranges::min(items, Before{});
  };
  return arguments.size() == 1 ? Value::of(first(list_of(arguments[0]))) : item_by_item(arguments, first);
}

Value totals(Arguments arguments) {
  std::vector<Index> sums{0};
  for (Index item : list_of(arguments[0])) sums.push_back(checked::plus(sums.back(), item));
  return Value::list(std::move(sums));
}

Value range(Arguments arguments) {
  if (arguments[0].is_list) refuse_value("range takes a number, not a list");
  const Index count = arguments[0].items[0];
  if (count < 0 || count > kMaxListItems)
    refuse_value(fmt::format("a range has from 0 to {} items, not {}", kMaxListItems, count));
  std::vector<Index> items(static_cast<std::size_t>(count));
  std::iota(items.begin(), items.end(), 0);
  return Value::list(std::move(items));
}

Index log2_of(Index a) {
  if (a < 1) refuse_value(fmt::format("{} has no logarithm", a));
  return static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(a))) - 1;
}

Index round_up(Index a, Index b) { return checked::times(ceiling_div(a, b), b); }
Index next_power_of_two(Index a) { return a <= 1 ? 1 : power_of_two(log2_of(a - 1) + 1); }
Index magnitude(Index a) { return a < 0 ? checked::minus(0, a) : a; }

template <Index (*kOfOne)(Index)>
Value of_one(Arguments arguments) {
  return item_by_item(arguments, [](std::span<const Index> x) { return kOfOne(x[0]); });
}

template <Index (*kOfTwo)(Index, Index)>
Value of_two(Arguments arguments) {
  return item_by_item(arguments, [](std::span<const Index> x) { return kOfTwo(x[0], x[1]); });
}

constexpr std::size_t kAnyNumber = kMaxExpressionLength;

constexpr auto kFunctions = std::to_array<Function>({
    {"min", 1, kAnyNumber, extreme<std::less<>>},
    {"max", 1, kAnyNumber, extreme<std::greater<>>},
    {"ceil_div", 2, 2, of_two<ceiling_div>},
    {"round_up", 2, 2, of_two<round_up>},
    {"abs", 1, 1, of_one<magnitude>},
    {"log2", 1, 1, of_one<log2_of>},
    {"next_power_of_2", 1, 1, of_one<next_power_of_two>},
    {"len", 1, 1, [](Arguments arguments) { return Value::of(std::ssize(list_of(arguments[0]))); }},
    {"sum", 1, 1, [](Arguments arguments) { return Value::of(totals(arguments).items.back()); }},
    {"totals", 1, 1, totals},
    {"range", 1, 1, range},
});

}  // namespace

const Function& function_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Function& function : kFunctions) {
    if (function.name == name) return function;
    names.push_back(function.name);
  }
  refuse_value(fmt::format("there is no function {}; {}", excerpt(name), suggestion(name, names)));
}

Value apply_operator(std::string_view symbol, std::span<const Value> operands) {
  if (symbol == "[") return item_of(operands[0], operands[1]);
  return item_by_item(operands, [&](std::span<const Index> x) {
    if (x.size() == 1) return unary(symbol, x[0]);
    if (x.size() == 2) return binary(symbol, x[0], x[1]);
    return x[0] != 0 ? x[1] : x[2];
  });
}

}  // namespace tile_verify::family
