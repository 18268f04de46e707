#include "decode/scopes.hpp"

#include "instructions/families.hpp"
#include "ptx/entry.hpp"

#include <fmt/format.h>

#include <charconv>
#include <ranges>

namespace tile_verify::ptx {
namespace {

constexpr std::size_t kDeepestScope = 256;

Term vector_element(const Term& vector, int index) { return register_term(Slot{index_of(vector.slot) + index}); }

bool is_minus_before_a_name(Lexer lexer) { return lexer.take("-") && lexer.peek().kind == TokenKind::Word; }

}  // namespace

void Scopes::open() {
  if (scopes_.size() == kDeepestScope) lexer_.unsupported("nesting this deep");
  scopes_.push_back({.local_mark = builder_.local_mark()});
}

void Scopes::close() {
  const Scope closed = std::move(scopes_.back());
  scopes_.pop_back();
  builder_.release_locals(closed.local_mark);
  for (const auto& [op, label] : closed.branches) {
    if (const auto found = closed.labels.find(label); found != closed.labels.end()) {
      builder_.program().ops[op].immediate = found->second;
    } else if (scopes_.empty()) {
      lexer_.malformed(fmt::format("the function that ends here has no label {}", label));
    } else {
      aim(op, label);
    }
  }
}

Term Scopes::new_register(int bits, int elements) {
  Term term = register_term(builder_.new_register(bits));
  for (; term.elements < elements; ++term.elements) builder_.new_register(bits);
  return term;
}

void Scopes::parse_registers() {
  const Declaration attributes = parse_attributes(lexer_, StateSpace::Local);
  if (attributes.is_opaque) lexer_.unsupported("this type of register");
  const int bits = bits_of(attributes.type);
  const int elements = static_cast<int>(attributes.size) / bytes_of(attributes.type);
  do {
    const std::string_view name = lexer_.word();
    if (lexer_.take("<")) {
      scopes_.back().numbered[name] = {lexer_.count(~std::uint32_t{0}), bits, elements};
      lexer_.expect(">");
    } else {
      bind(name, new_register(bits, elements));
    }
  } while (lexer_.take(","));
  lexer_.expect(";");
}

void Scopes::parse_variables(StateSpace space) {
  const Declaration attributes = parse_attributes(lexer_, space);
  do {
    const Declaration variable = parse_declarator(lexer_, attributes);
    bind(variable.name, {.kind = Term::Kind::Symbol, .symbol = builder_.place(variable)});
  } while (lexer_.take(","));
  lexer_.expect(";");
}

void Scopes::bind(std::string_view name, const Term& term) { scopes_.back().names[name] = term; }

void Scopes::define_label(std::string_view name) {
  if (!scopes_.back().labels.emplace(name, builder_.next_op()).second) {
    lexer_.malformed(fmt::format("the label {} is defined twice", name));
  }
}

void Scopes::aim(std::uint32_t op, std::string_view label) { scopes_.back().branches.emplace_back(op, label); }

std::optional<Term> Scopes::declared(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  std::uint64_t number = ~std::uint64_t{0};
  std::from_chars(name.data() + stem.size(), name.data() + name.size(), number);
  for (auto& scope : std::views::reverse(scopes_)) {
    if (const auto found = scope.names.find(name); found != scope.names.end()) return found->second;
    if (const auto run = scope.numbered.find(stem); run != scope.numbered.end() && number < run->second.count) {
      return scope.names[name] = new_register(run->second.bits, run->second.elements);
    }
  }
  return std::nullopt;
}

Term Scopes::look_up(std::string_view name) {
  const std::size_t dot = name.find('.');
  if (std::optional<Term> term = declared(name.substr(0, dot))) {
    if (dot == std::string_view::npos) return *term;
    term->selector = name.substr(dot + 1);
    if (term->kind == Term::Kind::Register && term->elements == 1) return *term;
    const std::size_t place = std::string_view("xyzwrgba").find(term->selector);
    if (term->kind != Term::Kind::Register || term->selector.size() != 1 || place == std::string_view::npos ||
        static_cast<int>(place % 4) >= term->elements) {
      lexer_.malformed(fmt::format("{} is not an element of a vector", name));
    }
    return vector_element(*term, static_cast<int>(place % 4));
  }
  if (name == "_") return {.kind = Term::Kind::Sink};
  if (name == "WARP_SZ") return {.kind = Term::Kind::Literal, .literal = {.bits = kWarpSize}};
  if (const auto symbol = builder_.module_variable(name)) return {.kind = Term::Kind::Symbol, .symbol = *symbol};
  if (is_special_register(name)) return {.kind = Term::Kind::Special};
  if (builder_.program().module->function(name)) {
    return {.kind = Term::Kind::Literal, .literal = {.bits = function_address(name)}};
  }
  if (is_reserved_register(name)) lexer_.unsupported(fmt::format("the special register {}", name));
  lexer_.malformed(fmt::format("{} is not declared", name));
}

Term Scopes::parse_term() {
  const bool has_minus = lexer_.peek().text == "-" && is_minus_before_a_name(lexer_) && lexer_.take("-");
  if (lexer_.at_literal()) {
    Literal literal = lexer_.literal();
    literal.bits += lexer_.displacement();
    return {.kind = Term::Kind::Literal, .literal = literal};
  }
  if (lexer_.peek().text == "(") lexer_.unsupported("a constant expression");
  const bool negated = lexer_.take("!");
  const std::string_view name = lexer_.word();
  Term term = look_up(name);
  term.name = name;
  term.negated = negated;
  term.has_minus = has_minus;
  term.displacement = lexer_.displacement();
  return term;
}

// Terms between braces, a vector register's elements, or one term.
std::vector<Term> Scopes::parse_list() {
  std::vector<Term> terms;
  if (lexer_.take("{")) {
    do terms.push_back(parse_term());
    while (lexer_.take(","));
    lexer_.expect("}");
    return terms;
  }
  const Term term = parse_term();
  if (lexer_.peek().text == "[") lexer_.unsupported("an array element as an operand");
  if (term.elements == 1) return {term};
  for (int i = 0; i < term.elements; ++i) terms.push_back(vector_element(term, i));
  return terms;
}

Operand Scopes::parse_operand() {
  Operand operand;
  if (lexer_.take("[")) {
    operand = {.terms = {parse_term()}, .is_address = true};
    if (lexer_.take(",")) operand.coordinates = parse_list();
    if (lexer_.peek().text == ",") lexer_.unsupported("an address with a sampler");
    lexer_.expect("]");
  } else {
    operand.terms = parse_list();
  }
  if (lexer_.take("|")) operand.second = parse_term();
  return operand;
}

}  // namespace tile_verify::ptx
