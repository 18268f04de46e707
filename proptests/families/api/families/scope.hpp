// The values of a family's variables in one case. Each is worked out when first needed, so their order is free.
#pragma once

#include "families/expression.hpp"
#include "families/picks.hpp"
#include "families/variables.hpp"

#include <map>

namespace tile_verify::family {

class Scope : public Substitution {
 public:
  Scope(const Declarations& declarations, Picker picker);

  // Gives every variable its value. Returns the precondition that does not hold, or the range that is empty, if any.
  std::optional<Node> resolve();

  const std::vector<Pick>& picks() const { return picks_; }
  // Those picked so far: "batch=2, lens=[3, 17]".
  std::string picks_text() const;
  const Value& value_of(std::string_view name);

  Index integer(const Node& expression) override;
  std::vector<Index> integers(const Node& expression) override;
  double real(const Node& expression) override;
  std::string text(const Node& pattern) override;

 private:
  std::size_t variable_named(std::string_view name) const;
  bool is_declared(std::string_view name) const;
  Value evaluate_text(std::string_view text, const Node& where);
  Value evaluate_node(const Node& node);
  std::optional<Node> written_value(std::string_view name);
  Value work_out(std::size_t variable, std::string_view name);
  Value draw_range(std::size_t variable);
  Domain domain_of(const Variable& variable);
  Index pick(std::size_t variable, std::size_t item, const Domain& domain);
  const Node& option_of(std::size_t variable);

  const Declarations& declarations_;
  Picker picker_;
  std::vector<std::optional<Node>> options_;  // For each choice, once it is made.
  std::map<std::string, Value, std::less<>> values_;
  std::vector<std::string> in_progress_;
  std::vector<Pick> picks_;
  std::vector<Index> landmarks_;
};

}  // namespace tile_verify::family
