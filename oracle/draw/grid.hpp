// One picture: a view's boxes as SVG, with rulers.
#pragma once

#include <span>

#include "sheet.hpp"

namespace tile_verify::drawing {

struct Box {
  std::string fill;  // Empty where there is no item.
  std::string label;
  std::string tooltip;
  Index region = 0;    // A line parts neighbours of different regions.
  bool wrong = false;  // Framed in red if the box has a label, and otherwise filled with it.
};

struct Grid {
  explicit Grid(View shown) : view(std::move(shown)), boxes(static_cast<std::size_t>(view.boxes())) {}

  // Calls paint_box(box, item) with the first item of each box.
  void paint(const auto& paint_box) {
    for (Index box = 0; box < view.boxes(); ++box) {
      if (const auto item = view.first_item(box)) paint_box(boxes[static_cast<std::size_t>(box)], *item);
    }
  }

  // Null for an item out of view.
  Box* box_of(Index item);
  void mark_wrong(std::span<const Index> items);

  View view;
  std::vector<Box> boxes;
  std::optional<View> framed;  // The part that a close-up shows.
};

std::string svg_of(const Grid& grid);

}  // namespace tile_verify::drawing
