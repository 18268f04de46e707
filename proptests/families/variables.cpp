#include "families/variables.hpp"

#include "families/expression.hpp"
#include "families/roles.hpp"
#include "support/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify::family {
namespace {

constexpr std::size_t kMaxVariables = 256;

void require_plain_value(const Node& node) {
  if (!node.is_text()) node.real();
}

// The options of a choice are all records with the same fields, or none is a record.
std::vector<Node> read_options(const Node& list) {
  std::vector<Node> options = list.items();
  if (options.empty()) list.refuse("a list of choices has at least one");
  std::vector<std::string_view> fields;
  if (options[0].is_object()) {
    for (const auto& [field, value] : options[0].members()) fields.push_back(field);
  }
  for (const Node& option : options) {
    if (options[0].is_object()) {
      option.allow_keys({}, fields);
      for (std::string_view field : fields) require_plain_value(option[field]);
    } else {
      require_plain_value(option);
    }
  }
  if (std::ranges::all_of(options, &Node::is_integer))
    std::ranges::sort(options, {}, [](const Node& option) { return option.integer(); });
  return options;
}

Variable read_variable(std::string_view name, const Node& node) {
  if (!is_identifier(name))
    node.refuse(fmt::format("{} is not a name: use letters, digits and '_', and no digit first", excerpt(name)));
  if (node.is_array()) return {std::string(name), VariableKind::Choice, node, read_options(node)};
  if (!node.is_object()) {
    require_plain_value(node);
    return {std::string(name), VariableKind::Derived, node};
  }
  node.allow_keys({"min", "max", "multiple_of", "count"});
  return {std::string(name), node.has("count") ? VariableKind::List : VariableKind::Range, node};
}

void declare(Declarations& declarations, Variable variable) {
  if (std::ranges::count(declarations.variables, variable.name, &Variable::name) > 0)
    variable.node.refuse(
        fmt::format("this buffer's values go by its name, and {} is a variable", excerpt(variable.name)));
  if (declarations.variables.size() == kMaxVariables)
    variable.node.refuse(fmt::format("a family has at most {} variables", kMaxVariables), Refusal::TooLarge);
  if (variable.kind == VariableKind::Choice && variable.options[0].is_object()) {
    for (const auto& [field, value] : variable.options[0].members())
      declarations.names.push_back(fmt::format("{}.{}", variable.name, field));
  } else {
    declarations.names.push_back(variable.name);
  }
  declarations.variables.push_back(std::move(variable));
}

}  // namespace

Declarations read_declarations(const Node& root) {
  Declarations declarations;
  if (const auto variables = root.find("variables")) {
    for (const auto& [name, node] : variables->members()) declare(declarations, read_variable(name, node));
  }
  for (const auto& [name, buffer] : root["buffers"].members()) {
    if (role_of(buffer) == Role::Lengths) declare(declarations, {std::string(name), VariableKind::List, buffer});
    if (role_of(buffer) == Role::Totals) declare(declarations, {std::string(name), VariableKind::Totals, buffer});
  }
  if (const auto require = root.find("require"))
    declarations.preconditions = require->is_text() ? std::vector{*require} : require->items();
  for (const Node& precondition : declarations.preconditions) precondition.raw_text();
  return declarations;
}

}  // namespace tile_verify::family
