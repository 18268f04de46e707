// Paging: from a sequence and a position to a page and a slot.
#pragma once

#include "model/window.hpp"

namespace tile_verify::model {

struct Pool {
  Index pages = 0;
  Index page_size = 0;  // In positions.
  Index rows = 0;       // Of the table.
  Index columns = 0;
};

struct PageLookup {
  Index row = 0;
  Index column = 0;
  Index table_index = 0;  // In entries, from the start of the table's buffer.
  Index entry = 0;
  Index page = 0;
  Index slot = 0;
};

// Of a paged operand.
Pool pool_of(const Operand& operand);

// A wild entry reads the last page, so that no lookup leaves the pool.
constexpr Index page_of(Index entry, Index pages) { return entry >= 0 && entry < pages ? entry : pages - 1; }

// `a` lies inside the operand's bounds along both paged axes.
PageLookup look_up_page(const Case& c, const Coords& a);

// Where the operand and its side tensors are read for a cell: after the window, then paging.
Place operand_place(const Case& c, const Coords& x);

// The pages that so many positions can touch, from an origin that is a multiple of `alignment` (0: of everything).
// None stands for "any": the GPU pins at most four pages, of one sequence.
std::optional<Index> pages_spanned(Index sequences, Index positions, Index alignment, Index page_size);

// The same for the tiles of the first `depth` levels of a paged case.
std::optional<Index> pages_spanned(const Case& c, std::size_t depth);

}  // namespace tile_verify::model
