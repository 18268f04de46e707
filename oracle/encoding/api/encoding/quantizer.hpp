// A kernel that turns values into codes. Its output is described as an operand is, and the kernel undoes that decoding.
#pragma once

#include <tile_verify/case.hpp>

#include "encoding/recipe.hpp"

namespace tile_verify::encoding {

inline constexpr Index kMaxCells = Index{1} << 24;

struct Quantizer {
  // The space, every buffer, the values, the contract and the kernel. Its output's layout is where the codes lie.
  Case source;
  Encoded target;                 // Its side tensors are computed if they lie in an output, and otherwise given.
  std::optional<Tensor> sum;      // Of each group, as Q8_1 stores one.
  std::vector<BufferId> outputs;  // The codes' first. Each holds what it does before the kernel runs.
  bool any_padding = false;       // What no group writes of the other outputs may hold anything.
  Recipe recipe;

  bool is_output(BufferId buffer) const;
  // Null where it is absent or given.
  const Encoded* computed_scale() const;
  const Encoded* computed_bias() const;
  // The case that reads the codes back.
  Case destination() const;
};

// What a file gets without a "recipe". `format` is empty for a description that is spelled out.
Recipe usual_recipe(const Quantizer& q, std::string_view format);
// The value that this rule usually brings a group's extreme to.
float usual_target(const Quantizer& q, ScaleRule rule);

// Throws Refused for a target that cannot be encoded, or a recipe that does not suit it. Needs no buffer's contents.
void check_description(const Quantizer& q);
// The same as a yes or no, for the recipe alone.
bool suits(const Quantizer& q, const Recipe& recipe);

}  // namespace tile_verify::encoding
