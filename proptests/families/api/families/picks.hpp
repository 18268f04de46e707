// The free choices behind one case of a family, and the ways to make them.
#pragma once

#include "generator/choices.hpp"

#include <functional>

namespace tile_verify::family {

// least, least + step, ..., most. A choice's domain is the places of its options.
struct Domain {
  Index least = 0;
  Index most = 0;
  Index step = 1;
  bool has_edges = true;  // False for a choice, whose options are all alike.

  Index steps() const { return (most - least) / step; }
  // The nearest member at or below the value, or the least.
  Index floor(Index value) const;
};

struct Pick {
  std::size_t variable = 0;
  std::size_t item = 0;  // In a list.
  Domain domain;
  Index value = 0;
};

// Gives the value of a pick. `landmarks` are the values of the numbers drawn so far, such as a page's size.
using Picker = std::function<Index(const Pick& pick, std::span<const Index> landmarks)>;

// Favours the ends, small values, and multiples of a landmark or of a power of two, give or take a step.
Index draw_from(const Domain& domain, std::span<const Index> landmarks, Choices& choices);

// Null if these picks have none for that variable and item.
const Pick* find_pick(std::span<const Pick> picks, std::size_t variable, std::size_t item);

// Gives these picks again, as nearly as their domains allow. They must outlive it.
Picker replaying(const std::vector<Pick>& picks);

// How the buffers that have a role are filled.
struct Filling {
  std::uint64_t seed = 0;
  bool pages_in_order = false;  // And slots.
  bool ordinary_values = false;
};

}  // namespace tile_verify::family
