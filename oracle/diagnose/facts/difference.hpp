// The difference between the bits that a result was made from and those that the oracle reads for it.
#pragma once

#include <fmt/format.h>

#include <set>

#include "facts/places.hpp"

namespace tile_verify::diagnosis {

using Fetch = Provenance::Load;

// One part of one ingredient, such as K's scales, and the cells for which it was not read.
struct Shortfall {
  const Ingredient* ingredient = nullptr;
  std::vector<Need> needs;

  const std::string& buffer() const { return ingredient->operand.buffer(needs[0].tensor->buffer).name; }
  std::string name() const {
    const std::string& role = needs[0].role;
    if (ingredient->name.empty()) return "the " + (role.empty() ? "value" : role);
    return role.empty() ? ingredient->name : fmt::format("{}'s {}", ingredient->name, role);
  }
};

struct Difference {
  std::vector<Shortfall> missing;
  std::vector<const Fetch*> extra;  // Of buffers that the oracle reads, but of none of its bits.
  std::set<const Fetch*> wanted;
  Shortfall repeated;  // Terms that more loads brought in than their fellows.
  const Fetch* repetition = nullptr;
  ByteUses bytes;
};

Difference difference_of(std::span<const Ingredient> ingredients, const Provenance& provenance);

}  // namespace tile_verify::diagnosis
