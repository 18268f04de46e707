#include <cmath>

#include "files/case_reader.hpp"
#include "files/words.hpp"
#include "quantizer_file.hpp"

namespace tile_verify::quantizers {

void read_recipe(const Node& node, encoding::Quantizer& q) {
  using namespace encoding;
  static constexpr auto kScaleKeys = words::list("scale", "target", "least_absmax", "most_absmax", "least_scale",
                                                 "scale_of_zero", "stored_scale", "sum");
  node.allow_keys({"apply", "rounding", "overflow", "nan", "approximate"}, kScaleKeys);
  for (std::string_view key : kScaleKeys) {
    if (node.has(key) && q.computed_scale() == nullptr)
      node[key].refuse(R"(this is for a scale that the kernel computes; name its buffer in the output's "computes")");
  }
  if (node.has("sum") && !q.sum) node["sum"].refuse("this output stores no sum");

  Recipe& recipe = q.recipe;
  const auto read_word = [&]<class Enum>(std::string_view key, Enum& rule, Names words) {
    if (const auto word = node.find(key)) rule = word->choice<Enum>("rule", words);
  };
  read_word("scale", recipe.scale, kScaleRules);
  read_word("apply", recipe.apply, kApplyRules);
  read_word("rounding", recipe.rounding, kRoundings);
  read_word("overflow", recipe.overflow, kOverflowRules);
  read_word("nan", recipe.nan, kNanRules);
  read_word("sum", recipe.sum, kSumRules);
  if (const auto stored = node.find("stored_scale")) recipe.stored_scale = stored->boolean();
  if (const auto approximate = node.find("approximate")) recipe.approximate = approximate->boolean();
  recipe.target = usual_target(q, recipe.scale);
  for (const auto& [key, member] : kRecipeNumbers) {
    const std::optional<Node> number = node.find(key);
    if (!number) continue;
    recipe.*member = read_f32(*number).value();
    if (!(recipe.*member >= 0) || std::isinf(recipe.*member)) number->refuse_as_not("a finite number of 0 or more");
  }
}

}  // namespace tile_verify::quantizers
