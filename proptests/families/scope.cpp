#include "families/scope.hpp"

#include "functions.hpp"
#include "support/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify::family {
namespace {

constexpr std::size_t kMaxChain = 32;           // Of variables that each need the next.
constexpr Index kMaxRangeEnd = Index{1} << 60;  // So that a range's own arithmetic cannot overflow.

// A range whose ends depend on other variables may be empty, which rejects the draw like a precondition.
struct EmptyRange {
  Node range;
};

std::string option_text(const Node& option) {
  if (option.is_text()) return option.raw_text();
  if (option.is_integer()) return std::to_string(option.integer());
  if (!option.is_object()) return fmt::format("{}", option.real());
  std::string text;
  for (const auto& [field, value] : option.members())
    text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", field, option_text(value));
  return "{" + text + "}";
}

}  // namespace

Scope::Scope(const Declarations& declarations, Picker picker)
    : declarations_(declarations), picker_(std::move(picker)), options_(declarations.variables.size()) {}

std::optional<Node> Scope::resolve() {
  try {
    for (const Node& precondition : declarations_.preconditions) {
      if (std::ranges::count(evaluate_node(precondition).items, 0) > 0) return precondition;
    }
    for (std::size_t i = 0; i < declarations_.variables.size(); ++i) {
      const Variable& variable = declarations_.variables[i];
      if (variable.kind == VariableKind::Choice) {
        option_of(i);
      } else if (variable.kind != VariableKind::Derived || variable.node.is_text()) {
        value_of(variable.name);
      }
    }
  } catch (const EmptyRange& empty) {
    return empty.range;
  }
  return std::nullopt;
}

std::string Scope::picks_text() const {
  std::string text;
  for (std::size_t i = 0; i < declarations_.variables.size(); ++i) {
    const Variable& variable = declarations_.variables[i];
    const auto value = values_.find(variable.name);
    const bool drawn = variable.kind == VariableKind::Range || variable.kind == VariableKind::List;
    if (!options_[i] && !(drawn && value != values_.end())) continue;
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", variable.name,
                        options_[i] ? option_text(*options_[i]) : value_text(value->second));
  }
  return text;
}

bool Scope::is_declared(std::string_view name) const { return std::ranges::count(declarations_.names, name) > 0; }

std::size_t Scope::variable_named(std::string_view name) const {
  const auto& variables = declarations_.variables;
  auto found = std::ranges::find(variables, name, &Variable::name);
  if (found == variables.end()) found = std::ranges::find(variables, name.substr(0, name.find('.')), &Variable::name);
  return static_cast<std::size_t>(found - variables.begin());
}

Value Scope::evaluate_text(std::string_view text, const Node& where) {
  try {
    const Expression expression = parse_expression(text);
    for_each_name(expression, [&](std::string_view name) {
      if (is_declared(name)) return;
      const std::vector<std::string_view> names(declarations_.names.begin(), declarations_.names.end());
      where.refuse(fmt::format("there is no variable {}; {}", excerpt(name), suggestion(name, names)));
    });
    return evaluate(expression, [&](std::string_view name) { return value_of(name); });
  } catch (const Refused& refused) {
    if (!refused.place().empty()) throw;
    where.refuse(refused);
  }
}

Value Scope::evaluate_node(const Node& node) {
  return node.is_text() ? evaluate_text(node.raw_text(), node) : Value::of(node.integer());
}

const Value& Scope::value_of(std::string_view name) {
  if (const auto known = values_.find(name); known != values_.end()) return known->second;
  const std::size_t variable = variable_named(name);
  const Node& node = declarations_.variables[variable].node;
  if (const auto again = std::ranges::find(in_progress_, name); again != in_progress_.end()) {
    std::string circle;
    for (auto link = again; link != in_progress_.end(); ++link) circle += *link + " -> ";
    node.refuse(fmt::format("{} depends on itself: {}{}", excerpt(name), circle, name));
  }
  if (in_progress_.size() == kMaxChain)
    node.refuse(fmt::format("variables depend on each other more than {} deep", kMaxChain), Refusal::TooLarge);
  in_progress_.emplace_back(name);
  Value value = work_out(variable, name);
  in_progress_.pop_back();
  if (!value.is_list) landmarks_.push_back(value.items[0]);
  return values_.emplace(name, std::move(value)).first->second;
}

Value Scope::work_out(std::size_t variable, std::string_view name) {
  if (const std::optional<Node> written = written_value(name)) return evaluate_node(*written);
  const Variable& declared = declarations_.variables[variable];
  if (declared.kind != VariableKind::Totals) return draw_range(variable);
  const Node of = declared.node["of"];
  const Value lengths = Value::list(of.with(this).integers());
  try {
    return function_named("totals").call({&lengths, 1});
  } catch (const Refused& refused) {
    of.refuse(refused);
  }
}

// What the file writes for a derived variable, or for the option that a choice took.
std::optional<Node> Scope::written_value(std::string_view name) {
  const std::size_t variable = variable_named(name);
  const Variable& declared = declarations_.variables[variable];
  if (declared.kind == VariableKind::Derived) return declared.node;
  if (declared.kind != VariableKind::Choice) return std::nullopt;
  const Node& option = option_of(variable);
  return option.is_object() ? option[name.substr(declared.name.size() + 1)] : option;
}

const Node& Scope::option_of(std::size_t variable) {
  if (options_[variable]) return *options_[variable];
  const std::vector<Node>& options = declarations_.variables[variable].options;
  const Index place = pick(variable, 0, {.most = std::ssize(options) - 1, .has_edges = false});
  const Node& option = options_[variable].emplace(options[static_cast<std::size_t>(place)]);
  if (option.is_integer()) landmarks_.push_back(option.integer());
  return option;
}

Domain Scope::domain_of(const Variable& variable) {
  const Node range = variable.node.with(this);
  const Index step = range.has("multiple_of") ? range["multiple_of"].integer(1, kMaxRangeEnd) : 1;
  const bool from_zero = variable.kind == VariableKind::List && !range.has("min");
  const Index least = from_zero ? 0 : range["min"].integer(-kMaxRangeEnd, kMaxRangeEnd);
  const Index most = range["max"].integer(-kMaxRangeEnd, kMaxRangeEnd);
  const auto past_multiple = [&](Index value) { return (value % step + step) % step; };
  const Domain domain{least + past_multiple(-least), most - past_multiple(most), step};
  if (domain.least <= domain.most) return domain;
  for (std::string_view key : {"min", "max", "multiple_of"}) {
    if (range.has(key) && range[key].is_text()) throw EmptyRange{variable.node};
  }
  range.refuse(step == 1 ? fmt::format("there is no integer from {} to {}", least, most)
                         : fmt::format("there is no multiple of {} from {} to {}", step, least, most));
}

Value Scope::draw_range(std::size_t variable) {
  const Variable& declared = declarations_.variables[variable];
  if (declared.kind == VariableKind::Range) return Value::of(pick(variable, 0, domain_of(declared)));
  std::vector<Index> items(static_cast<std::size_t>(declared.node.with(this)["count"].integer(0, kMaxListItems)));
  const Domain domain = domain_of(declared);
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = pick(variable, i, domain);
  return Value::list(std::move(items));
}

Index Scope::pick(std::size_t variable, std::size_t item, const Domain& domain) {
  Pick made{variable, item, domain};
  made.value = picker_(made, landmarks_);
  picks_.push_back(made);
  return made.value;
}

Index Scope::integer(const Node& expression) {
  const Value value = evaluate_node(expression);
  if (value.is_list)
    expression.refuse(fmt::format("{} is a list, and a number is needed: take its max(), its sum() or an item",
                                  excerpt(expression.raw_text())));
  return value.items[0];
}

std::vector<Index> Scope::integers(const Node& expression) {
  Value value = evaluate_node(expression);
  if (!value.is_list) expression.refuse(excerpt(expression.raw_text()) + " is a number, and a list is needed");
  return std::move(value.items);
}

// A variable may hold a float, which can stand alone but not in arithmetic.
double Scope::real(const Node& expression) {
  const std::string& text = expression.raw_text();
  const std::optional<Node> written = is_declared(text) ? written_value(text) : std::nullopt;
  return written && !written->is_text() ? written->real() : static_cast<double>(integer(expression));
}

// {name} is a choice's word as it is written, and any other {expression} its value.
std::string Scope::text(const Node& pattern) {
  std::string text;
  std::string_view rest = pattern.raw_text();
  for (std::size_t open = 0; (open = rest.find('{')) != std::string_view::npos;) {
    text += rest.substr(0, open);
    rest.remove_prefix(open + 1);
    if (rest.starts_with('{')) {
      text += '{';
      rest.remove_prefix(1);
      continue;
    }
    const std::size_t close = rest.find('}');
    if (close == std::string_view::npos) pattern.refuse("a '{' has no '}'; write '{{' for the character itself");
    const std::string_view inside = rest.substr(0, close);
    const std::optional<Node> written = is_declared(inside) ? written_value(inside) : std::nullopt;
    const bool as_written = written && (!written->is_text() || options_[variable_named(inside)]);
    text += as_written ? option_text(*written) : value_text(evaluate_text(inside, pattern));
    rest.remove_prefix(close + 1);
  }
  return text.append(rest);
}

}  // namespace tile_verify::family
