#include "ptx/module.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace tile_verify::ptx {
namespace {

constexpr std::uint32_t kLargestNumber = std::numeric_limits<std::uint32_t>::max();

std::vector<Declaration> parse_parameters(Lexer& lexer) {
  std::vector<Declaration> parameters;
  if (!lexer.take("(") || lexer.take(")")) return parameters;
  do {
    const bool in_register = lexer.take(".reg");
    if (!in_register) lexer.expect(".param");
    parameters.push_back(parse_declarator(lexer, parse_attributes(lexer, StateSpace::Param)));
    parameters.back().in_register = in_register;
    parameters.back().is_opaque |= in_register && parameters.back().is_array;
  } while (lexer.take(","));
  lexer.expect(")");
  return parameters;
}

Dim3 parse_block(Lexer& lexer) {
  Dim3 block{1, 1, 1};
  for (std::uint32_t& extent : block) {
    extent = static_cast<std::uint32_t>(lexer.count(1 << 20));
    if (!lexer.take(",")) break;
  }
  return block;
}

void parse_tuning(Lexer& lexer, Function& function) {
  while (lexer.peek().kind == TokenKind::Directive) {
    const std::string_view directive = lexer.take().text;
    if (directive == ".reqntid") {
      function.required_block = parse_block(lexer);
    } else if (directive == ".maxntid") {
      function.largest_block = parse_block(lexer);
    } else if (directive == ".reqnctapercluster") {
      function.required_cluster = parse_block(lexer);
    } else if (directive == ".blocksareclusters") {
      function.blocks_are_clusters = true;
    } else if (directive == ".pragma") {
      lexer.skip_past(";");
    } else {
      while (lexer.peek().kind == TokenKind::Number || lexer.peek().text == ",") lexer.take();
    }
  }
}

// It is a constructor or operator=, and takes one reference to a type that its own name has mentioned.
bool is_name_of_a_copy(std::string_view name) {
  const std::size_t type = name.rfind('S', name.size() - 2);
  if (!name.ends_with('_') || type == std::string_view::npos || name.size() - type > 4) return false;
  return std::ranges::any_of(std::array{"C1ERK", "C2ERK", "aSERK", "C1EO", "C2EO", "aSEO"},
                             [&](std::string_view kind) { return name.substr(0, type).ends_with(kind); });
}

}  // namespace

Function parse_prototype(Lexer& lexer) {
  Function function;
  function.results = parse_parameters(lexer);
  function.name = lexer.word();
  function.parameters = parse_parameters(lexer);
  parse_tuning(lexer, function);
  return function;
}

std::uint64_t function_address(std::string_view name) {
  return std::uint64_t{0x7E} << 56 | (std::hash<std::string_view>{}(name) << 4 & low_bits(56));
}

Module::Module(std::string text, std::string name) : text_(std::move(text)), name_(std::move(name)) {
  Lexer lexer(text_, name_);
  if (!lexer.take(".version")) lexer.expected("PTX text, which starts with .version");
  lexer.literal();
  while (lexer.peek().kind != TokenKind::End) parse_statement(lexer);
}

void Module::parse_statement(Lexer& lexer) {
  const bool is_extern = lexer.take(".extern");
  while (lexer.take(".visible") || lexer.take(".weak") || lexer.take(".common")) continue;
  if (lexer.peek().kind != TokenKind::Directive) lexer.expected("a directive");
  const std::string_view directive = lexer.take().text.substr(1);
  if (directive == "entry" || directive == "func") {
    parse_function(lexer, directive == "entry");
  } else if (const auto space = space_named(directive)) {
    parse_variables(lexer, *space, is_extern);
  } else if (directive == "target") {
    target_ = lexer.word();
    while (lexer.take(",")) lexer.word();
  } else if (directive == "address_size") {
    address_bits_ = static_cast<int>(lexer.count(64));
  } else if (directive == "file") {
    parse_file(lexer);
  } else if (directive == "section") {
    if (lexer.take().text == ".debug_str") find_copies(lexer);
    lexer.skip_braces();
  } else if (directive == "pragma" || directive == "alias") {
    lexer.skip_past(";");
  } else {
    lexer.malformed("." + std::string(directive) + " is not a directive of a module");
  }
}

void Module::parse_function(Lexer& lexer, bool is_entry) {
  Function function = parse_prototype(lexer);
  function.is_entry = is_entry;
  if (!lexer.take(";")) {
    function.body = lexer;
    lexer.skip_braces();
  }
  Function& known = functions_[function.name];
  if (known.body && function.body) lexer.malformed(std::string(function.name) + " is defined twice");
  if (!known.body) known = std::move(function);
}

void Module::parse_variables(Lexer& lexer, StateSpace space, bool is_extern) {
  Declaration attributes = parse_attributes(lexer, space);
  attributes.is_extern = is_extern;
  do {
    Declaration variable = parse_declarator(lexer, attributes);
    const std::string_view name = variable.name;
    if (!is_extern || !variables_.contains(name)) variables_[name] = std::move(variable);
  } while (lexer.take(","));
  lexer.expect(";");
}

void Module::parse_file(Lexer& lexer) {
  const auto number = static_cast<std::uint32_t>(lexer.count(kLargestNumber));
  if (lexer.peek().kind != TokenKind::String) lexer.expected("a file name");
  std::string_view path;
  while (lexer.peek().kind == TokenKind::String) path = lexer.take().text;  // A folder may come first.
  path.remove_suffix(1);
  files_[number] = path.substr(path.find_last_of("/\\\"") + 1);
  while (lexer.take(",")) lexer.literal();
}

// The section holds labels, each with the bytes of a mangled name.
void Module::find_copies(Lexer lexer) {
  std::string_view label;
  std::string name;
  while (lexer.peek().kind != TokenKind::End && !lexer.take("}")) {
    if (lexer.peek().kind != TokenKind::Number) {
      const Token token = lexer.take();
      if (token.kind == TokenKind::Word) label = token.text;
    } else if (const auto byte = static_cast<char>(lexer.literal().bits); byte != 0) {
      name += byte;
    } else if (is_name_of_a_copy(std::exchange(name, {}))) {
      copies_.insert(label);
    }
  }
}

const Function* Module::function(std::string_view name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : &found->second;
}

const Declaration* Module::variable(std::string_view name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? nullptr : &found->second;
}

std::string_view Module::source_file(std::uint32_t number) const {
  const auto found = files_.find(number);
  return found == files_.end() ? std::string_view{} : found->second;
}

}  // namespace tile_verify::ptx
