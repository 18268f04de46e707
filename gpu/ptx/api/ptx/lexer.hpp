// PTX text as tokens, one at a time.
#pragma once

#include "ptx/type.hpp"

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tile_verify::ptx {

// PTX that may be valid, but that this executor cannot run. It gives no verdict.
class Unsupported : public std::runtime_error {
 public:
  explicit Unsupported(const std::string& message, std::string_view what = {})
      : std::runtime_error(message), feature(what.empty() ? message : what) {}

  std::string feature;  // What is missing, without the place.
};

enum class TokenKind : std::uint8_t { End, Word, Directive, Number, String, Punctuation };

struct Token {
  TokenKind kind = TokenKind::End;
  std::string_view text;  // A word keeps its dots ("ld.global.u32"); a directive ends at the next one.
  std::uint32_t line = 1;
};

struct Literal {
  Type type = Type::S64;  // S64, F32 or F64.
  std::uint64_t bits = 0;

  std::uint64_t as(Type wanted) const;  // Its bits as an operand of that type.
};

// A copy is a bookmark.
class Lexer {
 public:
  Lexer() = default;
  Lexer(std::string_view text, std::string_view file);

  const Token& peek() const { return next_; }
  bool in_inline_asm() const { return in_inline_asm_; }  // Of the next token, by the comments that LLVM writes.
  Token take();
  bool take(std::string_view text);
  void expect(std::string_view text);
  std::string_view word();
  bool at_literal() const { return next_.kind == TokenKind::Number || next_.text == "-"; }
  Literal literal();
  std::uint64_t count(std::uint64_t most);  // An integer from 0 to `most`.
  std::int64_t displacement();              // Any run of "+ n" and "- n".

  void skip_line();
  void skip_past(std::string_view text);
  void skip_braces();  // From an opening brace to past its partner.

  [[noreturn]] void malformed(std::string_view cause) const;  // Throws BadInput.
  [[noreturn]] void expected(std::string_view what) const;
  [[noreturn]] void unsupported(std::string_view what, std::string_view source = {}) const;

 private:
  char at(std::size_t ahead = 0) const { return place_ + ahead < text_.size() ? text_[place_ + ahead] : '\0'; }
  bool skip_comment();
  void skip_blanks();
  void skip_string();
  TokenKind scan();

  std::string_view text_;
  std::string_view file_;
  std::size_t place_ = 0;
  std::uint32_t line_ = 1;
  std::uint32_t taken_line_ = 1;
  bool in_inline_asm_ = false;
  Token next_;
};

}  // namespace tile_verify::ptx
