// Cells, tiles or pages laid out in rows and columns, and the part of them that one picture shows.
#pragma once

#include <tile_verify/space.hpp>

#include <optional>

namespace tile_verify::drawing {

// The items of a space in row-major order, so many to a row.
struct Sheet {
  Space space;
  Coords scale;           // The coordinates that one item spans; labels are multiplied by it.
  Coords origin;          // In items, where the sheet is part of something larger.
  std::size_t split = 0;  // Axes before this one run down, and the others across.
  Index columns = 1;
  bool wrapped = false;  // One long axis, broken into rows like text.

  Index rows() const;
  std::string row_label(Index row) const;
  std::string column_label(Index column) const;
};

// The squarest sheet. A lone axis of more than `wrap_after` items is wrapped.
Sheet fold(const Space& space, const Coords& scale, Index wrap_after);

// Boxes along the rows or the columns of a sheet.
struct Span {
  Index first = 0;
  Index boxes = 1;
  Index bin = 1;  // Rows or columns in a box.
};

// Boxes are numbered row by row.
struct View {
  Sheet sheet;
  Span down;
  Span across;

  Index boxes() const { return down.boxes * across.boxes; }
  bool is_binned() const { return down.bin > 1 || across.bin > 1; }
  // What one box holds, such as "32 by 4 cells".
  std::string bin_text(std::string_view noun) const;
  // None past the end of a wrapped sheet.
  std::optional<Index> first_item(Index box) const;
  // None for an item out of view.
  std::optional<Index> box_of(Index item) const;
};

// All of a sheet, in at most `most` boxes a side.
View whole_view(Sheet sheet, Index most);

// A box for each item near the focus; and where that leaves some out, all of them in bins.
struct Views {
  View close;
  std::optional<View> whole;
};

// The close view has at most `most` boxes a side.
Views views_of(const Sheet& sheet, Index most, Index focus);

// Labels that count the items themselves.
inline constexpr Coords kUnscaled{{1, 1, 1, 1, 1, 1, 1, 1}};

}  // namespace tile_verify::drawing
