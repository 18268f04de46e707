#include "families/expression.hpp"

#include "functions.hpp"
#include "support/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace tile_verify::family {
namespace {

using Kind = Expression::Kind;

struct BinaryOperator {
  std::string_view symbol;
  int precedence;
};

// C's precedence. A symbol comes before any that it starts with.
constexpr auto kBinaryOperators = std::to_array<BinaryOperator>({{"||", 1},
                                                                 {"&&", 2},
                                                                 {"|", 3},
                                                                 {"^", 4},
                                                                 {"&", 5},
                                                                 {"==", 6},
                                                                 {"!=", 6},
                                                                 {"<<", 8},
                                                                 {">>", 8},
                                                                 {"<=", 7},
                                                                 {">=", 7},
                                                                 {"<", 7},
                                                                 {">", 7},
                                                                 {"+", 9},
                                                                 {"-", 9},
                                                                 {"*", 10},
                                                                 {"/", 10},
                                                                 {"%", 10}});

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_word_letter(char letter) {
  return is_digit(letter) || letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

bool compares_order(const Expression& expression) {
  return expression.kind == Kind::Operator && expression.word.find_first_of("<>") == 0 && expression.word != "<<" &&
         expression.word != ">>";
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), rest_(text) {}

  Expression whole() {
    Expression expression = choice();
    if (!at_end()) fail("expected an operator");
    return expression;
  }

 private:
  [[noreturn]] void fail(std::string_view cause, Refusal refusal = Refusal::Malformed) const {
    const std::string where = rest_.empty() ? "the end" : fmt::format("character {}", text_.size() - rest_.size() + 1);
    throw Refused(refusal, "", fmt::format("{}, at {} of {}", cause, where, excerpt(text_)));
  }

  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty();
  }

  bool take(std::string_view symbol) {
    if (at_end() || !rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) fail(fmt::format("expected '{}'", symbol));
  }

  void limit_depth(int depth) const {
    if (depth > kMaxExpressionDepth)
      fail(fmt::format("an expression is at most {} deep", kMaxExpressionDepth), Refusal::TooLarge);
  }

  void add_operand(Expression& to, Expression operand) const {
    to.depth = std::max(to.depth, operand.depth + 1);
    limit_depth(to.depth);
    to.operands.push_back(std::move(operand));
  }

  Expression operation(std::string_view symbol, Expression first) const {
    Expression expression{.kind = Kind::Operator, .word = std::string(symbol)};
    add_operand(expression, std::move(first));
    return expression;
  }

  Expression choice() {
    limit_depth(++nesting_);
    Expression expression = binary(1);
    if (take("?")) {
      expression = operation("?", std::move(expression));
      add_operand(expression, choice());
      expect(":");
      add_operand(expression, choice());
    }
    --nesting_;
    return expression;
  }

  Expression binary(int least_precedence) {
    Expression left = prefixed();
    for (bool chained = false; !at_end(); chained = compares_order(left)) {
      const auto next =
          std::ranges::find_if(kBinaryOperators, [&](const auto& o) { return rest_.starts_with(o.symbol); });
      if (next == kBinaryOperators.end() || next->precedence < least_precedence) break;
      // Two habits of Python's, which C's grammar would misread or explain badly.
      if (rest_.starts_with("//")) fail("write '/', which rounds down");
      left = operation(next->symbol, std::move(left));
      if (chained && compares_order(left)) fail("comparisons do not chain; join them with '&&'");
      take(next->symbol);
      add_operand(left, binary(next->precedence + 1));
    }
    return left;
  }

  Expression prefixed() {
    for (std::string_view symbol : {"-", "!", "~"}) {
      if (!take(symbol)) continue;
      limit_depth(++nesting_);
      Expression expression = operation(symbol, prefixed());
      --nesting_;
      return expression;
    }
    Expression expression = primary();
    while (take("[")) {
      expression = operation("[", std::move(expression));
      add_operand(expression, choice());
      expect("]");
    }
    return expression;
  }

  Expression primary() {
    if (take("(")) {
      Expression expression = choice();
      expect(")");
      return expression;
    }
    const auto end = std::ranges::find_if(rest_, [](char letter) { return !is_word_letter(letter) && letter != '.'; });
    const std::string_view word(rest_.begin(), end);
    if (word.empty()) fail("expected a number, a name or '('");
    Expression expression =
        is_digit(word[0]) ? number(word) : Expression{.kind = Kind::Name, .word = std::string(word)};
    rest_.remove_prefix(word.size());
    return expression.kind == Kind::Name && take("(") ? call(word) : expression;
  }

  Expression number(std::string_view word) const {
    const bool hex = word.starts_with("0x") || word.starts_with("0X");
    Expression expression;
    const auto [end, error] =
        std::from_chars(word.begin() + (hex ? 2 : 0), word.end(), expression.number, hex ? 16 : 10);
    if (error != std::errc{} || end != word.end()) fail(fmt::format("{} is not a 64-bit integer", excerpt(word)));
    return expression;
  }

  Expression call(std::string_view name) {
    const Function& function = function_named(name);
    Expression expression{.kind = Kind::Call, .word = std::string(name)};
    do add_operand(expression, choice());
    while (take(","));
    expect(")");
    const std::size_t given = expression.operands.size();
    if (given < function.least_arguments || given > function.most_arguments)
      fail(fmt::format("{} takes {} argument{}, not {}", name, function.least_arguments,
                       function.least_arguments == 1 ? "" : "s", given));
    return expression;
  }

  std::string_view text_;
  std::string_view rest_;
  int nesting_ = 0;
};

}  // namespace

Expression parse_expression(std::string_view text) {
  if (text.size() > kMaxExpressionLength)
    throw Refused(Refusal::TooLarge, "", fmt::format("an expression has at most {} characters", kMaxExpressionLength));
  return Parser(text).whole();
}

Value evaluate(const Expression& expression, const std::function<Value(std::string_view name)>& value_of) {
  if (expression.kind == Kind::Number) return Value::of(expression.number);
  if (expression.kind == Kind::Name) return value_of(expression.word);
  std::vector<Value> operands{evaluate(expression.operands[0], value_of)};
  // A number decides at once, so that a branch may guard a division. A list needs both branches.
  if (!operands[0].is_list) {
    const bool holds = operands[0].items[0] != 0;
    if (expression.word == "?") return evaluate(expression.operands[holds ? 1 : 2], value_of);
    if (expression.word == (holds ? "||" : "&&")) return Value::of(holds ? 1 : 0);
  }
  for (const Expression& operand : std::span(expression.operands).subspan(1))
    operands.push_back(evaluate(operand, value_of));
  return expression.kind == Kind::Call ? function_named(expression.word).call(operands)
                                       : apply_operator(expression.word, operands);
}

void for_each_name(const Expression& expression, const std::function<void(std::string_view)>& visit) {
  if (expression.kind == Kind::Name) visit(expression.word);
  for (const Expression& operand : expression.operands) for_each_name(operand, visit);
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word_letter);
}

std::string value_text(const Value& value) {
  constexpr std::size_t kMostShown = 16;
  if (!value.is_list) return std::to_string(value.items[0]);
  std::string text;
  for (std::size_t i = 0; i < std::min(value.items.size(), kMostShown); ++i)
    text += (i == 0 ? "" : ", ") + std::to_string(value.items[i]);
  return "[" + text + (value.items.size() > kMostShown ? ", ...]" : "]");
}

}  // namespace tile_verify::family
