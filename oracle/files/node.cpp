#include "files/node.hpp"

#include "support/filesystem.hpp"
#include "support/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify {
namespace {

struct Describe {
  std::string operator()(std::monostate) const { return "null"; }
  std::string operator()(double value) const { return fmt::format("{:#}", value); }
  std::string operator()(const Json::Text& text) const { return "the string " + excerpt(*text); }
  std::string operator()(const Json::Array& array) const { return fmt::format("a list of {}", array->size()); }
  std::string operator()(const Json::Object&) const { return "an object"; }
  std::string operator()(std::integral auto value) const { return fmt::format("{}", value); }
};

}  // namespace

Node Node::with(Substitution* substitution) const {
  Node node = *this;
  node.substitution_ = substitution;
  return node;
}

Node Node::child(const Json& value) const {
  Node node = *this;
  node.value_ = &value;
  return node;
}

void Node::refuse(const std::string& sentence, Refusal refusal) const {
  throw document_->locate({refusal, place(), sentence});
}

void Node::refuse_as_not(std::string_view wanted) const {
  refuse(fmt::format("expected {}, found {}", wanted, std::visit(Describe{}, value_->value)));
}

bool Node::boolean() const {
  if (is_expression()) return integer() != 0;
  if (!holds<bool>()) refuse_as_not("true or false");
  return std::get<bool>(value_->value);
}

Index Node::integer() const {
  if (is_expression()) return substitution_->integer(*this);
  if (!is_integer()) refuse_as_not(is_text() ? "an integer" : "an integer that fits in 64 signed bits");
  return std::get<Index>(value_->value);
}

Index Node::integer(Index least, Index most) const {
  const Index value = integer();
  if (value >= least && value <= most) return value;
  if (most == std::numeric_limits<Index>::max()) refuse(fmt::format("must be at least {}, and is {}", least, value));
  refuse(fmt::format("must be from {} to {}, and is {}", least, most, value));
}

std::vector<Index> Node::integers() const {
  if (is_expression()) return substitution_->integers(*this);
  std::vector<Index> values(size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = at(i).integer();
  return values;
}

std::uint64_t Node::unsigned_integer() const {
  if (holds<std::uint64_t>()) return std::get<std::uint64_t>(value_->value);
  if (holds<double>()) refuse_as_not("an integer that fits in 64 unsigned bits");
  return static_cast<std::uint64_t>(integer(0));
}

double Node::real() const {
  if (is_expression()) return substitution_->real(*this);
  if (holds<std::uint64_t>()) return static_cast<double>(unsigned_integer());
  if (is_integer()) return static_cast<double>(integer());
  if (!holds<double>()) refuse_as_not("a number");
  return std::get<double>(value_->value);
}

const std::string& Node::raw_text() const {
  if (!is_text()) refuse_as_not("a string");
  return *std::get<Json::Text>(value_->value);
}

std::string Node::text() const {
  std::string text = is_expression() ? substitution_->text(*this) : raw_text();
  if (text.find('\0') != std::string::npos) refuse("a string may not hold a NUL");
  return text;
}

std::filesystem::path Node::path() const {
  const std::string written = text();
  if (written.empty()) refuse("the path is empty");
  try {
    return resolved_path(document_->folder() / written);
  } catch (const std::filesystem::filesystem_error& error) {
    refuse(fmt::format("{}: {}", excerpt(written), error.code().message()));
  }
}

std::size_t Node::one_of(std::string_view what, Names names, Refusal refusal) const {
  const std::string name = text();
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    refuse(fmt::format("there is no {} {}; {}", what, excerpt(name), suggestion(name, names)), refusal);
  return static_cast<std::size_t>(found - names.begin());
}

const std::vector<Json>& Node::array() const {
  if (!is_array()) refuse_as_not("a list");
  return *std::get<Json::Array>(value_->value);
}

std::size_t Node::size() const { return array().size(); }

Node Node::at(std::size_t i) const { return child(array().at(i)); }

std::vector<Node> Node::items() const {
  std::vector<Node> nodes;
  nodes.reserve(size());
  for (const Json& item : array()) nodes.push_back(child(item));
  return nodes;
}

std::vector<Node> Node::tuple(std::size_t count, std::string_view form) const {
  if (!is_array() || size() != count) refuse_as_not(form);
  return items();
}

const std::vector<JsonMember>& Node::object() const {
  if (!is_object()) refuse_as_not("an object");
  return *std::get<Json::Object>(value_->value);
}

std::vector<std::pair<std::string_view, Node>> Node::members() const {
  std::vector<std::pair<std::string_view, Node>> nodes;
  for (const JsonMember& member : object()) nodes.emplace_back(member.key, child(member.value));
  return nodes;
}

std::optional<Node> Node::find(std::string_view key) const {
  const auto found = std::ranges::find(object(), key, &JsonMember::key);
  if (found == object().end()) return std::nullopt;
  return child(found->value);
}

Node Node::operator[](std::string_view key) const {
  const std::optional<Node> found = find(key);
  if (!found) refuse(fmt::format("the key \"{}\" is missing", key));
  return *found;
}

std::vector<Node> Node::items_of(std::string_view key) const {
  const std::optional<Node> found = find(key);
  return found ? found->items() : std::vector<Node>{};
}

void Node::allow_keys(std::initializer_list<std::string_view> keys, Names more) const {
  std::vector<std::string_view> allowed(keys);
  allowed.insert(allowed.end(), more.begin(), more.end());
  for (const JsonMember& member : object()) {
    if (std::ranges::find(allowed, member.key) != allowed.end()) continue;
    child(member.value).refuse(fmt::format("unknown key {}; {}", excerpt(member.key), suggestion(member.key, allowed)));
  }
}

void Node::refuse_together(std::string_view key, std::string_view other) const {
  if (has(key) && has(other)) (*this)[other].refuse(fmt::format(R"("{}" may not go with "{}")", other, key));
}

}  // namespace tile_verify
