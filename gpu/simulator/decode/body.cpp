// Reads a function's statements into the program. A guard becomes a branch, and a call becomes a copy of its callee.
#include "decode/calls.hpp"
#include "instructions/families.hpp"
#include "ptx/entry.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>

namespace tile_verify::ptx {
namespace {

constexpr int kDeepestCall = 64;
constexpr std::size_t kMostMissing = 50;

// What the readers of one kernel's functions share.
struct Survey {
  std::vector<Unsupported> missing;  // The first use of each feature.
  std::optional<std::vector<const Function*>> addressed;

  void note(const Unsupported& error) {
    if (missing.size() <= kMostMissing && std::ranges::count(missing, error.feature, &Unsupported::feature) == 0) {
      missing.push_back(error);
    }
  }

  void require_nothing_missing() const {
    std::string list;
    for (std::size_t i = 0; i < missing.size(); ++i) {
      list += fmt::format("{}{}", i == 0 ? "" : "; ", i < kMostMissing ? missing[i].what() : "and more");
    }
    if (!missing.empty()) throw Unsupported(list);
  }
};

class BodyReader {
 public:
  BodyReader(Builder& builder, Survey& survey, const Function& function, const BodyReader* caller)
      : builder_(builder),
        survey_(survey),
        function_(function),
        caller_(caller),
        lexer_(*function.body),
        scopes_(builder, lexer_),
        site_(caller ? caller->site_ : Site{}) {}

  // `arguments` are what the function's results and then its parameters stand for.
  void read(std::span<const Term> arguments) {
    scopes_.open();
    auto argument = arguments.begin();
    for (const auto* list : {&function_.results, &function_.parameters}) {
      for (const Declaration& parameter : *list) {
        if (parameter.is_opaque || (parameter.in_register && !caller_)) {
          lexer_.unsupported(fmt::format("the kind of the parameter {}", parameter.name));
        }
        scopes_.bind(parameter.name, *argument++);
      }
    }
    do read_statement();
    while (scopes_.depth() > 1);
    scopes_.define_label(kReturnLabel);
    scopes_.close();
  }

 private:
  static constexpr std::string_view kReturnLabel = "(return)";
  using Position = std::array<std::uint32_t, 3>;  // File, line and column.

  void read_statement() {
    if (lexer_.take("{")) return scopes_.open();
    if (lexer_.take("}")) return scopes_.close();
    const Lexer start = lexer_;
    const std::size_t depth = scopes_.depth();
    try {
      read_simple_statement();
    } catch (const Unsupported& error) {
      survey_.note(error);
      while (scopes_.depth() > depth) scopes_.close();
      lexer_ = start;
      lexer_.skip_past(";");
    }
  }

  void read_simple_statement() {
    if (lexer_.peek().kind == TokenKind::Directive) return read_directive();
    std::optional<Term> guard;
    if (lexer_.take("@")) guard = scopes_.parse_term();
    if (guard && guard->kind != Term::Kind::Register) lexer_.malformed("a guard must be a predicate register");
    site_.ptx_line = lexer_.peek().line;
    site_.opcode = lexer_.word();
    if (!guard && lexer_.take(":")) return read_label(site_.opcode);
    builder_.begin_instruction(site_);
    read_instruction(guard);
    lexer_.expect(";");
  }

  void read_directive() {
    const std::string_view directive = lexer_.take().text.substr(1);
    if (directive == "reg") return scopes_.parse_registers();
    if (directive == "loc") return read_location();
    if (directive == "pragma") return lexer_.skip_past(";");
    if (const auto space = space_named(directive)) return scopes_.parse_variables(*space);
    lexer_.unsupported(fmt::format("the directive .{}", directive));
  }

  void read_label(std::string_view name) {
    if (lexer_.take(".calltargets")) return lexer_.skip_past(";");
    if (lexer_.take(".callprototype")) {
      prototypes_[name] = parse_prototype(lexer_);
      return lexer_.expect(";");
    }
    if (!lexer_.take(".branchtargets")) return scopes_.define_label(name);
    std::vector<std::string_view>& targets = branch_tables_[name];
    do targets.push_back(lexer_.word());
    while (lexer_.take(","));
    lexer_.expect(";");
  }

  Position read_position() {
    Position position;
    for (std::uint32_t& number : position) number = static_cast<std::uint32_t>(lexer_.count(~std::uint32_t{0}));
    return position;
  }

  void read_location() {
    // Triton's LLVM numbers the lines of an asm statement as if they were the source's next lines.
    if (lexer_.in_inline_asm()) return lexer_.skip_line();
    const Position position = read_position();
    const SourceLine here{position[0], position[1]};
    SourceLine own = here;
    bool is_copy = false;
    if (lexer_.take(",")) {
      is_copy = lexer_.take("function_name") && builder_.program().module->names_a_copy(lexer_.peek().text);
      lexer_.skip_past("inlined_at");
      const Position call = read_position();
      const auto outer = own_lines_.find(call);
      own = outer == own_lines_.end() ? SourceLine{call[0], call[1]} : outer->second;
    } else if (caller_ && caller_->site_.own.line != 0) {
      own = caller_->site_.own;
    }
    if (own.file == here.file && here.line != 0 && !is_copy) own = here;
    own_lines_[position] = own;
    if (here.line == 0) return;
    site_.own = own;
    site_.innermost = here;
  }

  void branch(const std::optional<Term>& guard, std::string_view label) {
    scopes_.aim(builder_.next_op(), label);
    if (guard) {
      builder_.emit(OpKind::Branch, {}, {&guard->slot, 1}).mode.variant = guard->negated ? 0 : 1;
    } else {
      builder_.emit(OpKind::Jump, {}, {});
    }
  }

  void read_instruction(const std::optional<Term>& guard) {
    const auto is = [&](std::string_view name) {
      return site_.opcode.starts_with(name) && (site_.opcode == name || site_.opcode.substr(name.size()) == ".uni");
    };
    if (is("bra")) return branch(guard, lexer_.word());
    if (is("ret") && caller_) return branch(guard, kReturnLabel);
    const std::uint32_t skip = builder_.next_op();
    if (guard) builder_.emit(OpKind::Branch, {}, {&guard->slot, 1}).mode.variant = guard->negated ? 1 : 0;
    if (is("ret") || is("exit")) {
      builder_.emit(OpKind::Exit, {}, {});
    } else if (is("call")) {
      read_call();
    } else if (is("brx.idx")) {
      read_indexed_branch();
    } else {
      read_ordinary();
    }
    if (guard) builder_.program().ops[skip].immediate = builder_.next_op();
  }

  Instruction instruction(std::vector<Operand> operands) {
    return {builder_, lexer_, site_.opcode, std::move(operands), caller_ == nullptr};
  }

  void read_ordinary() {
    const Decode family = family_of(site_.opcode.substr(0, site_.opcode.find('.')));
    if (!family) instruction({}).unsupported();
    std::vector<Operand> operands;
    if (lexer_.peek().text != ";") {
      do operands.push_back(scopes_.parse_operand());
      while (lexer_.take(","));
    }
    Instruction decoded = instruction(std::move(operands));
    family(decoded);
    decoded.finish();
  }

  void read_indexed_branch() {
    Instruction decoded = instruction({scopes_.parse_operand()});
    lexer_.expect(",");
    const auto table = branch_tables_.find(lexer_.word());
    if (table == branch_tables_.end()) decoded.malformed("names no list of targets");
    const Slot index = decoded.source(0, Type::U32);
    for (std::size_t i = 0; i < table->second.size(); ++i) {
      if (builder_.next_op() >= kMostOps) decoded.unsupported();
      branch(Term{.slot = equals(decoded, index, i, Type::U32)}, table->second[i]);
    }
    decoded.execute(trap, {}, {});
  }

  bool would_recurse(const Function& callee) const {
    int depth = 0;
    for (const BodyReader* active = this; active; active = active->caller_) {
      if (&active->function_ == &callee || ++depth > kDeepestCall) return true;
    }
    return false;
  }

  void read_call() {
    const CallStatement call = parse_call(lexer_, scopes_, *builder_.program().module);
    if (!call.callee) return read_indirect_call(call);
    const std::string_view name = call.callee->name;
    if (!call.fits(*call.callee)) lexer_.malformed("the call does not fit the parameters of " + plain_name(name));
    if (would_recurse(*call.callee)) lexer_.unsupported("recursion in " + plain_name(name));
    inline_call(call, *call.callee);
  }

  void inline_call(const CallStatement& call, const Function& callee) {
    Instruction decoded = instruction({});
    scopes_.open();
    const std::vector<Term> passed = pass_arguments(decoded, call, callee);
    if (callee.body) {
      BodyReader(builder_, survey_, callee, this).read(passed);
    } else {
      std::vector<Symbol> symbols;
      for (const Term& term : passed) {
        if (term.kind == Term::Kind::Symbol) symbols.push_back(term.symbol);
      }
      if (!call_system(decoded, callee.name, symbols)) {
        lexer_.unsupported("the external function " + plain_name(callee.name));
      }
    }
    return_results(decoded, call, callee, passed);
    scopes_.close();
  }

  // Every function that the pointer may name is inlined, behind a test of the pointer.
  void read_indirect_call(const CallStatement& call) {
    if (!survey_.addressed) survey_.addressed = addressed_functions(*builder_.program().module);
    const auto prototype = prototypes_.find(call.prototype);
    Instruction decoded = instruction({});
    std::vector<std::uint32_t> returns;
    for (const Function* callee : *survey_.addressed) {
      if (!callee->body || !call.fits(*callee) || would_recurse(*callee)) continue;
      if (prototype != prototypes_.end() && !have_one_signature(prototype->second, *callee)) continue;
      const Slot is_it = equals(decoded, call.pointer.slot, function_address(callee->name), Type::U64);
      const std::uint32_t skip = builder_.next_op();
      builder_.emit(OpKind::Branch, {}, {&is_it, 1}).mode.variant = 0;
      inline_call(call, *callee);
      returns.push_back(builder_.next_op());
      builder_.emit(OpKind::Jump, {}, {});
      builder_.program().ops[skip].immediate = builder_.next_op();
    }
    builder_.begin_instruction(site_);
    emit_missed_call(decoded, call.pointer.slot);
    for (const std::uint32_t jump : returns) builder_.program().ops[jump].immediate = builder_.next_op();
  }

  Builder& builder_;
  Survey& survey_;
  const Function& function_;
  const BodyReader* caller_;
  Lexer lexer_;
  Scopes scopes_;
  Site site_;
  std::map<Position, SourceLine> own_lines_;
  std::map<std::string_view, std::vector<std::string_view>> branch_tables_;
  std::map<std::string_view, Function> prototypes_;
};

}  // namespace

Program decode(const Module& module, std::uint32_t module_slot, const Function& entry) {
  if (module.address_bits() != 64) throw Unsupported(module.name() + ": only .address_size 64 is implemented");
  if (!entry.results.empty()) entry.body->malformed("a kernel cannot return a value");
  Builder builder(module, module_slot, entry);
  std::vector<Term> parameters;
  for (const std::uint64_t offset : parameter_offsets(entry)) {
    parameters.push_back({.kind = Term::Kind::Symbol, .symbol = {StateSpace::Param, offset}});
  }
  builder.program().parameter_bytes = parameters.back().symbol.address;
  Survey survey;
  try {
    BodyReader(builder, survey, entry, nullptr).read(parameters);
  } catch (const BadInput&) {
    // A statement that was skipped may have declared what now seems to be missing.
    if (survey.missing.empty()) throw;
  }
  survey.require_nothing_missing();
  builder.begin_instruction({.opcode = "exit"});
  builder.emit(OpKind::Exit, {}, {});
  return builder.finish();
}

}  // namespace tile_verify::ptx
