#include "decode/calls.hpp"

#include "instructions/families.hpp"
#include "machine/warp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace tile_verify::ptx {
namespace {

void parse_arguments(Lexer& lexer, Scopes& scopes, std::vector<Term>& arguments) {
  lexer.expect("(");
  if (lexer.take(")")) return;
  do arguments.push_back(scopes.parse_term());
  while (lexer.take(","));
  lexer.expect(")");
}

// Each is a register or a parameter variable, and `from` may be a number.
void copy_argument(Instruction& in, const Term& to, const Term& from, Type type) {
  const Operand target{.terms = {to}, .is_address = to.kind == Term::Kind::Symbol};
  const Operand source{.terms = {from}, .is_address = from.kind == Term::Kind::Symbol};
  const std::string_view mnemonic = target.is_address ? "st.param" : source.is_address ? "ld.param" : "mov";
  in.lower_to(fmt::format("{}.{}", mnemonic, name_of(type)), {target, source});
}

bool is_shared_with_caller(const Term& argument, const Declaration& formal) {
  return argument.kind == Term::Kind::Symbol && !formal.in_register;
}

void miss_call(Warp& warp, const Op& op, Mask lanes) {
  const int lane = first_lane(lanes);
  const std::uint64_t pointer = warp[op.source(0)][lane];
  if (is_function_address(pointer)) {
    throw Unsupported(fmt::format("{} is recursive, or calls a function of another module or signature",
                                  warp.machine.program.describe(op.site)));
  }
  warp.machine.findings.end_launch(FaultKind::Trap, warp.actor(lane, op),
                                   fmt::format("it calls {:#x}, which is no function", pointer));
}

}  // namespace

CallStatement parse_call(Lexer& lexer, Scopes& scopes, const Module& module) {
  CallStatement call;
  if (lexer.peek().text == "(") {
    parse_arguments(lexer, scopes, call.arguments);
    lexer.expect(",");
  }
  call.results = call.arguments.size();
  call.pointer = scopes.parse_term();
  if (call.pointer.kind != Term::Kind::Register) {
    call.callee = module.function(call.pointer.name);
    if (!call.callee) lexer.malformed("a call needs a function or a register");
  }
  while (lexer.take(",")) {
    if (lexer.peek().text == "(") {
      parse_arguments(lexer, scopes, call.arguments);
    } else {
      call.prototype = lexer.word();
    }
  }
  return call;
}

std::vector<Term> pass_arguments(Instruction& in, const CallStatement& call, const Function& callee) {
  std::vector<Term> passed = call.arguments;
  for (std::size_t i = 0; i < passed.size(); ++i) {
    const Declaration& formal = i < call.results ? callee.results[i] : callee.parameters[i - call.results];
    if (is_shared_with_caller(passed[i], formal)) continue;
    in.require(!formal.is_array);
    passed[i] = formal.in_register ? register_term(in.temporary(bits_of(formal.type)))
                                   : Term{.kind = Term::Kind::Symbol, .symbol = in.builder().place(formal)};
    if (i >= call.results) copy_argument(in, passed[i], call.arguments[i], formal.type);
  }
  return passed;
}

void return_results(Instruction& in, const CallStatement& call, const Function& callee, std::span<const Term> passed) {
  for (std::size_t i = 0; i < call.results; ++i) {
    if (is_shared_with_caller(call.arguments[i], callee.results[i])) continue;
    copy_argument(in, call.arguments[i], passed[i], callee.results[i].type);
  }
}

std::vector<const Function*> addressed_functions(const Module& module) {
  std::set<std::string_view> names;
  bool is_no_address = false;  // Until the statement's end, or the start of a body.
  for (Lexer lexer(module.text(), module.name()); lexer.peek().kind != TokenKind::End;) {
    const std::string_view text = lexer.take().text;
    if (text == "call" || text == "call.uni" || text == ".func" || text == ".entry") is_no_address = true;
    if (text == ";" || text == "{") is_no_address = false;
    if (text == ".loc") lexer.skip_line();
    if (text == ".section") lexer.skip_past("}");
    if (const Function* named = is_no_address ? nullptr : module.function(text); named && !named->is_entry) {
      names.insert(text);
    }
  }
  std::vector<const Function*> functions;
  for (const std::string_view name : names) functions.push_back(module.function(name));
  return functions;
}

bool have_one_signature(const Function& a, const Function& b) {
  return std::ranges::equal(a.results, b.results, {}, &Declaration::size, &Declaration::size) &&
         std::ranges::equal(a.parameters, b.parameters, {}, &Declaration::size, &Declaration::size);
}

void emit_missed_call(Instruction& in, Slot pointer) { in.execute(miss_call, {}, {pointer}); }

}  // namespace tile_verify::ptx
