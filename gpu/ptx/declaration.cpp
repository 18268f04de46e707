#include "ptx/declaration.hpp"

#include <bit>

namespace tile_verify::ptx {
namespace {

constexpr std::uint64_t kLargestVariable = std::uint64_t{1} << 40;
constexpr std::uint64_t kLargestAlignment = 1 << 16;

Relocation parse_address(Lexer& lexer) {
  Relocation address;
  address.generic = lexer.take("generic");
  if (address.generic) lexer.expect("(");
  address.symbol = lexer.word();
  if (address.generic) lexer.expect(")");
  address.addend = lexer.displacement();
  return address;
}

void parse_initial_value(Lexer& lexer, Declaration& variable) {
  const int bytes = bytes_of(variable.type);
  std::optional<Relocation> address;
  std::uint64_t bits = 0;
  if (lexer.at_literal()) {
    bits = lexer.literal().as(variable.type);
    if (lexer.take("(")) {
      address = parse_address(lexer);
      address->shift = std::countr_zero(bits) % 64;
      lexer.expect(")");
    }
  } else {
    address = parse_address(lexer);
  }
  if (address) {
    address->offset = variable.initial.size();
    address->bytes = bytes;
    variable.relocations.push_back(*address);
  }
  for (int i = 0; i < bytes; ++i) variable.initial.push_back(static_cast<std::uint8_t>(bits >> 8 * i));
}

void parse_initializer(Lexer& lexer, Declaration& variable) {
  int depth = 0;
  bool nested = false;
  do {
    while (lexer.take("{")) nested = ++depth > 1 || nested;
    if (lexer.peek().text != "}") parse_initial_value(lexer, variable);
    while (depth > 0 && lexer.take("}")) --depth;
  } while (depth > 0 && lexer.take(","));
  if (depth > 0) lexer.expected("'}'");
  if (variable.size == 0) variable.size = variable.initial.size();
  if (variable.initial.size() > variable.size) lexer.malformed("the initializer is longer than its variable");
  // Short rows would need padding, and no compiler emits them.
  if (nested && variable.initial.size() < variable.size) variable.is_opaque = true;
}

}  // namespace

Declaration parse_attributes(Lexer& lexer, StateSpace space) {
  Declaration declared{.space = space, .alignment = 0};
  std::uint64_t elements = 1;
  bool typed = false;
  while (lexer.peek().kind == TokenKind::Directive) {
    const std::string_view attribute = lexer.take().text.substr(1);
    if (const auto type = type_named(attribute)) {
      declared.type = *type;
      typed = true;
    } else if (attribute == "align") {
      const std::uint64_t alignment = lexer.count(kLargestAlignment);
      if (!std::has_single_bit(alignment)) lexer.malformed("an alignment must be a power of two");
      if (!declared.is_pointer) declared.alignment = alignment;  // After .ptr it is the pointee's.
    } else if (attribute == "ptr") {
      declared.is_pointer = true;
    } else if (attribute == "v2" || attribute == "v4") {
      elements = attribute == "v2" ? 2 : 4;
    } else if (attribute == "b128") {
      declared.type = Type::B64;
      elements = 2;
      typed = true;
    } else if (attribute == "attribute") {
      lexer.skip_past(")");
    } else if (!space_named(attribute)) {
      declared.is_opaque = true;
    }
  }
  if (!typed && !declared.is_opaque) lexer.expected("a type");
  declared.is_array = elements > 1;
  declared.size = elements * bytes_of(declared.type);
  if (declared.alignment == 0) declared.alignment = declared.size;
  return declared;
}

Declaration parse_declarator(Lexer& lexer, Declaration attributes) {
  Declaration declared = std::move(attributes);
  declared.name = lexer.word();
  while (lexer.take("[")) {
    declared.is_array = true;
    declared.size *=
        lexer.peek().text == "]" ? 0 : lexer.count(kLargestVariable / std::max<std::uint64_t>(declared.size, 1));
    lexer.expect("]");
  }
  if (!lexer.take("=")) return declared;
  if (declared.is_opaque) {
    lexer.skip_braces();
  } else {
    parse_initializer(lexer, declared);
  }
  return declared;
}

}  // namespace tile_verify::ptx
