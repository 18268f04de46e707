// A value in a document. Asking it for the wrong thing throws Refused, with its file, line and place.
#pragma once

#include "files/json.hpp"

#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <utility>

namespace tile_verify {

class Node;

// What a family makes of a string where a plain case has a number, a list or a name.
class Substitution {
 public:
  virtual ~Substitution() = default;
  virtual Index integer(const Node& expression) = 0;
  virtual std::vector<Index> integers(const Node& expression) = 0;
  virtual double real(const Node& expression) = 0;
  virtual std::string text(const Node& pattern) = 0;
};

using Names = std::span<const std::string_view>;

class Node {
 public:
  explicit Node(const Document& document, Substitution* substitution = nullptr)
      : document_(&document), value_(&document.root()), substitution_(substitution) {}

  const Document& document() const { return *document_; }
  Node with(Substitution* substitution) const;
  std::string place() const { return document_->place_of(*value_); }
  [[noreturn]] void refuse(const std::string& sentence, Refusal refusal = Refusal::Malformed) const;
  // For a refusal from code that does not know its place.
  [[noreturn]] void refuse(const Refused& cause) const { refuse(cause.sentence(), cause.refusal()); }
  // "expected WANTED, found ...".
  [[noreturn]] void refuse_as_not(std::string_view wanted) const;

  bool is_null() const { return holds<std::monostate>(); }
  bool is_integer() const { return holds<Index>(); }
  bool is_text() const { return holds<Json::Text>(); }
  bool is_array() const { return holds<Json::Array>(); }
  bool is_object() const { return holds<Json::Object>(); }
  bool is_expression() const { return is_text() && substitution_ != nullptr; }

  bool boolean() const;
  Index integer() const;
  Index integer(Index least, Index most = std::numeric_limits<Index>::max()) const;
  std::vector<Index> integers() const;
  std::uint64_t unsigned_integer() const;
  double real() const;
  std::string text() const;
  const std::string& raw_text() const;  // With nothing substituted.
  std::filesystem::path path() const;   // Absolute.
  // The place of the text among `names`. `what` is such as "type".
  std::size_t one_of(std::string_view what, Names names, Refusal refusal = Refusal::Malformed) const;
  template <class Enum>
  Enum choice(std::string_view what, Names names) const {
    return static_cast<Enum>(one_of(what, names));
  }

  // Arrays.
  std::size_t size() const;
  Node at(std::size_t i) const;
  std::vector<Node> items() const;
  // Exactly `count` items. `form` is such as "[axis, extent]".
  std::vector<Node> tuple(std::size_t count, std::string_view form) const;

  // Objects.
  std::vector<std::pair<std::string_view, Node>> members() const;
  std::optional<Node> find(std::string_view key) const;
  bool has(std::string_view key) const { return find(key).has_value(); }
  Node operator[](std::string_view key) const;
  std::vector<Node> items_of(std::string_view key) const;  // None if the key is absent.
  void allow_keys(std::initializer_list<std::string_view> keys, Names more = {}) const;
  void refuse_together(std::string_view key, std::string_view other) const;

 private:
  template <class T>
  bool holds() const {
    return std::holds_alternative<T>(value_->value);
  }
  Node child(const Json& value) const;
  const std::vector<Json>& array() const;
  const std::vector<JsonMember>& object() const;

  const Document* document_;
  const Json* value_;
  Substitution* substitution_;
};

}  // namespace tile_verify
