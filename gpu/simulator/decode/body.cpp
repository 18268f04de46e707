// Reads a function's statements into the program. A guard becomes a branch, and a call becomes a copy of its callee.
#include "decode/scopes.hpp"
#include "instructions/families.hpp"
#include "ptx/entry.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify::ptx {
namespace {

constexpr int kDeepestCall = 64;

class BodyReader {
 public:
  BodyReader(Builder& builder, const Function& function, const BodyReader* caller)
      : builder_(builder),
        function_(function),
        caller_(caller),
        lexer_(*function.body),
        scopes_(builder, lexer_),
        site_(caller ? caller->site_ : Site{}) {}

  // `arguments` are the variables that the function's results and then its parameters stand for.
  void read(std::span<const Symbol> arguments) {
    scopes_.open();
    auto argument = arguments.begin();
    for (const auto* list : {&function_.results, &function_.parameters}) {
      for (const Declaration& parameter : *list) {
        if (parameter.is_opaque) lexer_.unsupported(fmt::format("the kind of the parameter {}", parameter.name));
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
    if (directive == "callprototype" || directive == "calltargets") lexer_.unsupported("an indirect call");
    lexer_.unsupported(fmt::format("the directive .{}", directive));
  }

  void read_label(std::string_view name) {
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
    if (lexer_.take(",")) {
      lexer_.skip_past("inlined_at");
      const Position call = read_position();
      const auto outer = own_lines_.find(call);
      own = outer == own_lines_.end() ? SourceLine{call[0], call[1]} : outer->second;
    } else if (caller_ && caller_->site_.own.line != 0) {
      own = caller_->site_.own;
    }
    if (own.file == here.file && here.line != 0) own = here;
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
      branch(Term{.slot = equals(decoded, index, static_cast<std::uint32_t>(i))}, table->second[i]);
    }
    decoded.execute(trap, {}, {});
  }

  std::vector<Symbol> read_call_list() {
    std::vector<Symbol> symbols;
    lexer_.expect("(");
    while (!lexer_.take(")")) {
      if (!symbols.empty()) lexer_.expect(",");
      const Term term = scopes_.parse_term();
      if (term.kind != Term::Kind::Symbol) lexer_.unsupported("a call that passes registers");
      symbols.push_back(term.symbol);
    }
    return symbols;
  }

  void read_call() {
    std::vector<Symbol> symbols;
    if (lexer_.peek().text == "(") {
      symbols = read_call_list();
      lexer_.expect(",");
    }
    const Function* callee = builder_.program().module->function(lexer_.word());
    if (!callee) lexer_.unsupported("an indirect call");
    if (lexer_.take(",")) std::ranges::copy(read_call_list(), std::back_inserter(symbols));
    if (symbols.size() != callee->results.size() + callee->parameters.size()) {
      lexer_.malformed(fmt::format("the call does not fit the parameters of {}", plain_name(callee->name)));
    }
    if (!callee->body) {
      Instruction decoded = instruction({});
      if (!call_system(decoded, callee->name, symbols))
        lexer_.unsupported("the external function " + plain_name(callee->name));
      return;
    }
    int depth = 0;
    for (const BodyReader* active = this; active; active = active->caller_) {
      if (&active->function_ == callee || ++depth > kDeepestCall)
        lexer_.unsupported("recursion in " + plain_name(callee->name));
    }
    BodyReader(builder_, *callee, this).read(symbols);
  }

  Builder& builder_;
  const Function& function_;
  const BodyReader* caller_;
  Lexer lexer_;
  Scopes scopes_;
  Site site_;
  std::map<Position, SourceLine> own_lines_;
  std::map<std::string_view, std::vector<std::string_view>> branch_tables_;
};

}  // namespace

Program decode(const Module& module, const Function& entry) {
  if (module.address_bits() != 64) throw Unsupported(module.name() + ": only .address_size 64 is implemented");
  if (!entry.results.empty()) entry.body->malformed("a kernel cannot return a value");
  Builder builder(module, entry);
  std::vector<Symbol> parameters;
  for (const std::uint64_t offset : parameter_offsets(entry)) parameters.push_back({StateSpace::Param, offset});
  builder.program().parameter_bytes = parameters.back().address;
  BodyReader(builder, entry, nullptr).read(parameters);
  builder.begin_instruction({.opcode = "exit"});
  builder.emit(OpKind::Exit, {}, {});
  return builder.finish();
}

}  // namespace tile_verify::ptx
