// Other recipes under which a kernel's outputs would be right.
#pragma once

#include "encoding/outputs.hpp"

namespace tile_verify::encoding {

struct Alternative {
  Recipe recipe;
  std::string settings;  // What differs, as a file would say it: "apply": "reciprocal". Apply::Multiply is left out.
};

// Those with the fewest changes. `wrong` is a group that the quantizer's own recipe does not explain.
std::vector<Alternative> recipes_that_explain(const Witness& run, const Group& wrong, const Witness* earlier);

}  // namespace tile_verify::encoding
