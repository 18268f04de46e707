// Integer expressions, as a family writes them: C's operators and a few functions, over integers and lists of them.
#pragma once

#include <tile_verify/refusal.hpp>

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tile_verify::family {

// An operator applies to each item of a list.
struct Value {
  std::vector<Index> items;  // One, unless this is a list.
  bool is_list = false;

  static Value of(Index number) { return {{number}}; }
  static Value list(std::vector<Index> items) { return {std::move(items), true}; }
  bool operator==(const Value&) const = default;
};

struct Expression {
  enum class Kind : std::uint8_t { Number, Name, Operator, Call };

  Kind kind = Kind::Number;
  Index number = 0;
  std::string word;  // The name, the function, or the operator: "?" for a choice, "[" for an item.
  std::vector<Expression> operands;
  int depth = 1;
};

inline constexpr std::size_t kMaxExpressionLength = 1000;
inline constexpr int kMaxExpressionDepth = 48;
inline constexpr Index kMaxListItems = 65536;

// Both throw Refused, with no place.
Expression parse_expression(std::string_view text);
Value evaluate(const Expression& expression, const std::function<Value(std::string_view name)>& value_of);

// Also those on a branch that is not taken.
void for_each_name(const Expression& expression, const std::function<void(std::string_view)>& visit);

bool is_identifier(std::string_view text);

// "17" or "[3, 17]"
std::string value_text(const Value& value);

}  // namespace tile_verify::family
