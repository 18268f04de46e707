// Draws the experts of a routed matmul, and sorts its choices by expert as a grouped kernel takes them.
#pragma once

#include <tile_verify/consumer.hpp>

#include "generator/choices.hpp"

namespace tile_verify::probes {

// Each expert's choices, as token * top_k + choice, padded to whole blocks with m * top_k. All three hold i32.
struct SortedLists {
  Index block = 1;
  BufferId choices{};
  BufferId experts{};  // Of each block; -1 past the last.
  BufferId count{};    // Of the entries of `choices` that are in a block.
};

// A token's experts differ. Some experts get no token, some get all, and with `may_drop` some choices are -1.
void draw_experts(ConsumerCase& c, bool may_drop, Choices& choices);

// Gives the three buffers their sizes and contents.
void sort_choices(ConsumerCase& c, const SortedLists& lists);

}  // namespace tile_verify::probes
