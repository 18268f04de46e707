#include "ptx/lexer.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <bit>
#include <charconv>

namespace tile_verify::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$'; }
bool is_name_part(char c) { return is_letter(c) || is_digit(c); }

template <class T, class... Base>
std::optional<T> whole_number(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<Literal> literal_of(std::string_view text) {
  const auto digits = [](Type type, std::string_view rest, int base) -> std::optional<Literal> {
    const auto bits = whole_number<std::uint64_t>(rest, base);
    return bits ? std::optional(Literal{type, *bits}) : std::nullopt;
  };
  const int prefix = text.size() > 2 && text[0] == '0' ? text[1] | 0x20 : 0;
  if (prefix == 'f') return text.size() == 10 ? digits(Type::F32, text.substr(2), 16) : std::nullopt;
  if (prefix == 'd') return text.size() == 18 ? digits(Type::F64, text.substr(2), 16) : std::nullopt;
  if (text.ends_with('U')) text.remove_suffix(1);
  if (prefix == 'x' || prefix == 'b') return digits(Type::S64, text.substr(2), prefix == 'x' ? 16 : 2);
  if (text.find_first_of(".eE") == std::string_view::npos) return digits(Type::S64, text, text[0] == '0' ? 8 : 10);
  const auto value = whole_number<double>(text);
  return value ? std::optional(Literal{Type::F64, std::bit_cast<std::uint64_t>(*value)}) : std::nullopt;
}

}  // namespace

std::uint64_t Literal::as(Type wanted) const {
  if (wanted == Type::Pred) return bits != 0 ? 1 : 0;
  if (type == Type::F64 && bits_of(wanted) == 32) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(bits)));
  }
  if (type == Type::F32 && wanted == Type::F64) {
    return std::bit_cast<std::uint64_t>(double{std::bit_cast<float>(static_cast<std::uint32_t>(bits))});
  }
  return bits;
}

Lexer::Lexer(std::string_view text, std::string_view file) : text_(text), file_(file) {
  if (text_.starts_with("\xEF\xBB\xBF")) place_ = 3;
  // NVRTC's output, saved as it is, ends in a NUL.
  while (text_.ends_with('\0')) text_.remove_suffix(1);
  take();
}

bool Lexer::skip_comment() {
  if (at() != '/' || (at(1) != '/' && at(1) != '*')) return false;
  if (at(1) == '/') {
    if (text_.substr(place_).starts_with("// begin inline asm")) in_inline_asm_ = true;
    if (text_.substr(place_).starts_with("// end inline asm")) in_inline_asm_ = false;
    place_ = std::min(text_.find('\n', place_), text_.size());
    return true;
  }
  const std::size_t end = text_.find("*/", place_ + 2);
  if (end == std::string_view::npos) malformed("a comment does not end");
  line_ += static_cast<std::uint32_t>(std::ranges::count(text_.substr(place_, end - place_), '\n'));
  place_ = end + 2;
  return true;
}

void Lexer::skip_blanks() {
  do {
    for (; at() == ' ' || (at() >= '\t' && at() <= '\r'); ++place_) line_ += at() == '\n' ? 1 : 0;
  } while (skip_comment());
}

void Lexer::skip_string() {
  for (++place_; at() != '"'; place_ += at() == '\\' ? 2 : 1) {
    if (place_ >= text_.size() || at() == '\n') malformed("a string does not end");
  }
  ++place_;
}

TokenKind Lexer::scan() {
  if (place_ >= text_.size()) return TokenKind::End;
  const char first = at();
  if (first == '"') {
    skip_string();
    return TokenKind::String;
  }
  ++place_;
  if (is_digit(first)) {
    const std::size_t start = place_ - 1;
    const auto signs_exponent = [&] {
      return (at() == '+' || at() == '-') && (text_[place_ - 1] | 0x20) == 'e' &&
             text_.find_first_not_of("0123456789.", start) == place_ - 1;
    };
    while (is_name_part(at()) || at() == '.' || signs_exponent()) ++place_;
    return TokenKind::Number;
  }
  if (first != '.' && first != '%' && !is_letter(first)) return TokenKind::Punctuation;
  for (;; ++place_) {
    if (at() == ':' && at(1) == ':') {
      ++place_;
    } else if (!is_name_part(at()) && (at() != '.' || first == '.')) {
      return first == '.' ? TokenKind::Directive : TokenKind::Word;
    }
  }
}

Token Lexer::take() {
  const Token taken = next_;
  taken_line_ = taken.line;
  skip_blanks();
  const std::size_t start = std::min(place_, text_.size());
  const TokenKind kind = scan();
  next_ = {kind, text_.substr(start, place_ - start), line_};
  return taken;
}

bool Lexer::take(std::string_view text) {
  if (next_.text != text) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!take(text)) expected(fmt::format("'{}'", text));
}

std::string_view Lexer::word() {
  if (next_.kind != TokenKind::Word) expected("a name");
  return take().text;
}

Literal Lexer::literal() {
  const bool negative = take("-");
  std::optional<Literal> value = next_.kind == TokenKind::Number ? literal_of(next_.text) : std::nullopt;
  if (!value) expected("a number");
  take();
  const std::uint64_t sign = std::uint64_t{1} << (bits_of(value->type) - 1);
  if (negative) value->bits = is_float(value->type) ? value->bits ^ sign : -value->bits;
  return *value;
}

std::uint64_t Lexer::count(std::uint64_t most) {
  const Literal value = literal();
  if (is_float(value.type) || value.bits > most) malformed(fmt::format("expected an integer from 0 to {}", most));
  return value.bits;
}

std::int64_t Lexer::displacement() {
  std::uint64_t sum = 0;
  while (take("+") || next_.text == "-") sum += count(~std::uint64_t{0});
  return static_cast<std::int64_t>(sum);
}

void Lexer::skip_line() {
  for (const std::uint32_t line = taken_line_; next_.kind != TokenKind::End && next_.line == line;) take();
}

void Lexer::skip_past(std::string_view text) {
  while (next_.kind != TokenKind::End && next_.text != text) take();
  expect(text);
}

// By characters, not tokens: most of a module is bodies that are never run.
void Lexer::skip_braces() {
  if (next_.text != "{") expected("'{'");
  taken_line_ = next_.line;
  for (int depth = 1; depth > 0;) {
    if (place_ >= text_.size()) malformed("this '{' is never closed");
    const char c = text_[place_];
    if (c == '"') {
      skip_string();
    } else if (c != '/' || !skip_comment()) {
      depth += (c == '{' ? 1 : 0) - (c == '}' ? 1 : 0);
      line_ += c == '\n' ? 1 : 0;
      ++place_;
    }
  }
  take();
}

void Lexer::malformed(std::string_view cause) const {
  throw BadInput(fmt::format("{}:{}: {}", file_, taken_line_, cause));
}

void Lexer::expected(std::string_view what) const {
  std::string found(next_.text.substr(0, 40));
  std::ranges::replace_if(found, [](char c) { return c < ' ' || c > '~'; }, '?');
  found = next_.kind == TokenKind::End ? "the end of the file" : "'" + found + "'";
  throw BadInput(fmt::format("{}:{}: expected {}, found {}", file_, next_.line, what, found));
}

void Lexer::unsupported(std::string_view what, std::string_view source) const {
  throw Unsupported(
      fmt::format("{}{}{} is not implemented ({}:{})", what, source.empty() ? "" : " at ", source, file_, taken_line_),
      what);
}

}  // namespace tile_verify::ptx
