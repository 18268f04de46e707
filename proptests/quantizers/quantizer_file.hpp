// A quantizer's file: a case or a family whose output is a narrow type or a format.
#pragma once

#include "encoding/quantizer.hpp"
#include "families/other_files.hpp"

namespace tile_verify::quantizers {

// As it is read, before the buffers that have a role get a size.
struct Outline {
  encoding::Quantizer made;
  std::vector<family::RoleBuffer> roles;
};

Outline read_outline(const Document& document, family::Scope& scope);
// Changes what the node names.
void read_recipe(const Node& node, encoding::Quantizer& q);

// Gives those buffers their sizes, and values that aim at ties, saturation, zeros, subnormals and NaN. Throws Refused.
encoding::Quantizer fill_outline(Outline outline, const family::Filling& filling, const Document& document);

void save_quantizer(const encoding::Quantizer& q, const family::Integers& variables, const std::filesystem::path& file,
                    Buffers place);

// The numbers of a recipe, by their keys.
struct RecipeNumber {
  std::string_view key;
  float encoding::Recipe::* member;
};

inline constexpr auto kRecipeNumbers = std::to_array<RecipeNumber>({
    {"target", &encoding::Recipe::target},
    {"least_absmax", &encoding::Recipe::least_absmax},
    {"most_absmax", &encoding::Recipe::most_absmax},
    {"least_scale", &encoding::Recipe::least_scale},
    {"scale_of_zero", &encoding::Recipe::scale_of_zero},
});

inline constexpr auto kPaddings = std::to_array<std::string_view>({"untouched", "any"});

}  // namespace tile_verify::quantizers
