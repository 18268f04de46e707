// A family's variables and preconditions, as its file declares them.
#pragma once

#include "files/node.hpp"

namespace tile_verify::family {

enum class VariableKind : std::uint8_t {
  Derived,  // A number, or an expression.
  Choice,   // One of a list's items: numbers, words, or records of them.
  Range,    // An integer from `min` to `max`.
  List,     // `count` such integers.
  Totals,   // The running totals of a list.
};

struct Variable {
  std::string name;
  VariableKind kind = VariableKind::Derived;
  Node node;
  std::vector<Node> options;  // Of a choice, simplest first.
};

struct Declarations {
  // In the file's order, and then each buffer whose role is "lengths" or "totals".
  std::vector<Variable> variables;
  std::vector<Node> preconditions;
  std::vector<std::string> names;  // All that an expression may use, with "record.field" for each field.
};

Declarations read_declarations(const Node& root);

}  // namespace tile_verify::family
