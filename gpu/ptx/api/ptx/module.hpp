// A PTX file's variables and function signatures. A body is read only when its entry is decoded.
#pragma once

#include "ptx/declaration.hpp"

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace tile_verify::ptx {

using Dim3 = std::array<std::uint32_t, 3>;

inline std::uint64_t volume_of(const Dim3& size) { return std::uint64_t{size[0]} * size[1] * size[2]; }

struct Function {
  std::string_view name;  // Mangled.
  bool is_entry = false;
  std::vector<Declaration> results;
  std::vector<Declaration> parameters;
  std::optional<Dim3> required_block;    // .reqntid
  std::optional<Dim3> largest_block;     // .maxntid
  std::optional<Dim3> required_cluster;  // .reqnctapercluster
  bool blocks_are_clusters = false;
  std::optional<Lexer> body;  // At its opening brace. None for an external function.
};

Function parse_prototype(Lexer& lexer);  // After ".callprototype".

// No memory lies at a function's address, and it is the same in every module.
std::uint64_t function_address(std::string_view name);
constexpr bool is_function_address(std::uint64_t address) { return address >> 56 == 0x7E; }

// Names point into the module's text, so a module stays where it is.
class Module {
 public:
  // `name` is what messages call the file. Throws BadInput.
  Module(std::string text, std::string name);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  const std::string& text() const { return text_; }
  const std::string& name() const { return name_; }
  std::string_view target() const { return target_; }  // Such as "sm_80".
  int address_bits() const { return address_bits_; }
  const std::map<std::string_view, Function>& functions() const { return functions_; }
  const Function* function(std::string_view name) const;
  const std::map<std::string_view, Declaration>& variables() const { return variables_; }
  const Declaration* variable(std::string_view name) const;
  std::string_view source_file(std::uint32_t number) const;  // Without its folders; empty if there is none.
  // Whether a .loc's function_name is a copy constructor's or an assignment's, whose line is only its type's.
  bool names_a_copy(std::string_view label) const { return copies_.contains(label); }

 private:
  void parse_statement(Lexer& lexer);
  void parse_function(Lexer& lexer, bool is_entry);
  void parse_variables(Lexer& lexer, StateSpace space, bool is_extern);
  void parse_file(Lexer& lexer);
  void find_copies(Lexer lexer);

  std::string text_;
  std::string name_;
  std::string_view target_;
  int address_bits_ = 32;
  std::map<std::string_view, Function> functions_;
  std::map<std::string_view, Declaration> variables_;
  std::map<std::uint32_t, std::string_view> files_;
  std::set<std::string_view> copies_;
};

}  // namespace tile_verify::ptx
