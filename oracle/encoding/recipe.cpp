// The recipes that formats come with.
#include <algorithm>

#include "encoding/codes.hpp"
#include "encoding/quantizer.hpp"

namespace tile_verify::encoding {
namespace {

struct FormatRecipe {
  std::string_view format;
  ScaleRule scale;
  Rounding rounding;
};

// ggml's reference quantizers, which all multiply by a reciprocal.
constexpr auto kGgufRecipes = std::to_array<FormatRecipe>({
    {"q8_0", ScaleRule::Absmax, Rounding::NearestAway},
    {"q8_1", ScaleRule::Absmax, Rounding::NearestAway},
    {"q4_0", ScaleRule::SignedMax, Rounding::AddHalf},
    {"q5_0", ScaleRule::SignedMax, Rounding::AddHalf},
    {"q4_1", ScaleRule::Range, Rounding::AddHalf},
    {"q5_1", ScaleRule::Range, Rounding::AddHalf},
});

}  // namespace

float usual_target(const Quantizer& q, ScaleRule rule) {
  const CodeType codes(q.target);
  const F32* zero = q.target.zero ? std::get_if<F32>(&*q.target.zero) : nullptr;
  const double offset = zero != nullptr ? zero->value() : 0;
  return static_cast<float>(rule == ScaleRule::SignedMax ? offset - codes.least() : codes.most() - offset);
}

Recipe usual_recipe(const Quantizer& q, std::string_view format) {
  Recipe recipe;
  const CodeType codes(q.target);
  if (!codes.is_integer() && codes.bits() > 8) recipe.overflow = Overflow::Ieee;
  if (const Encoded* scale = q.computed_scale()) {
    if (scale->codes.type == Type::E8M0) recipe.scale = ScaleRule::FloorPower;
    if (q.computed_bias() != nullptr) recipe.scale = ScaleRule::Range;
    recipe.stored_scale = bits_of(scale->codes.type) <= 8;
    recipe.nan = NanRule::Any;  // A maximum skips NaN in CUDA, and keeps it in PyTorch.
  }
  if (const auto* gguf = std::ranges::find(kGgufRecipes, format, &FormatRecipe::format); gguf != kGgufRecipes.end()) {
    recipe.scale = gguf->scale;
    recipe.rounding = gguf->rounding;
    recipe.apply = Apply::Reciprocal;
  }
  recipe.target = usual_target(q, recipe.scale);
  return recipe;
}

}  // namespace tile_verify::encoding
