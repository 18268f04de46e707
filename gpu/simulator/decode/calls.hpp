// What a call passes, and which functions a pointer may name.
#pragma once

#include "decode/scopes.hpp"

namespace tile_verify::ptx {

struct CallStatement {
  std::vector<Term> arguments;  // Results first.
  std::size_t results = 0;
  const Function* callee = nullptr;  // Null for a call through `pointer`.
  Term pointer;
  std::string_view prototype;

  bool fits(const Function& function) const {
    return results == function.results.size() && arguments.size() == results + function.parameters.size();
  }
};

CallStatement parse_call(Lexer& lexer, Scopes& scopes, const Module& module);

// What the callee's results and then its parameters stand for. It copies in those that are not the caller's variables.
std::vector<Term> pass_arguments(Instruction& in, const CallStatement& call, const Function& callee);
void return_results(Instruction& in, const CallStatement& call, const Function& callee, std::span<const Term> passed);

// The functions that the module names anywhere but in a call.
std::vector<const Function*> addressed_functions(const Module& module);
bool have_one_signature(const Function& a, const Function& b);

// For lanes whose pointer matched no inlined function.
void emit_missed_call(Instruction& in, Slot pointer);

}  // namespace tile_verify::ptx
