// The code is right, and its scale, zero point, divisor or bias is another group's.
#include <fmt/format.h>

#include "hypotheses/hypothesis.hpp"
#include "model/parts.hpp"

namespace tile_verify::diagnosis {
namespace {

using PlaceOf = std::function<Place(const Coords&)>;

// The sets of side tensors that may be misplaced together: all, the scales, or one alone.
std::vector<std::vector<const Encoded*>> side_sets(const Case& c) {
  std::vector<const Encoded*> all;
  std::vector<const Encoded*> scales;
  model::for_each_side(c.operand.values, {}, [&](const Side& side, const model::Path& path) {
    const Encoded* tensor = side_tensor(side);
    if (tensor == nullptr) return;
    all.push_back(tensor);
    if (path.item >= 0) scales.push_back(tensor);
  });
  std::vector<std::vector<const Encoded*>> sets;
  if (all.size() > 1) sets.push_back(all);
  if (scales.size() > 1 && scales != all) sets.push_back(scales);
  for (const Encoded* one : all) sets.push_back({one});
  return sets;
}

void add_misplaced(Hypotheses& list, const std::string& reason, const PlaceOf& place_of) {
  for (std::vector<const Encoded*>& set : side_sets(list.of())) {
    const auto side_place = [set = std::move(set), place_of](const Encoded& side, const Coords& x) {
      return std::ranges::count(set, &side) > 0 ? std::optional(place_of(x)) : std::nullopt;
    };
    list.add_misread(Cause::AnotherGroupsScale, reason, {.side_place = side_place});
  }
}

void add_one_for_a_tile(Hypotheses& list, const Coords& edges) {
  add_misplaced(list, "the first cell's group served a whole tile",
                [&c = list.of(), edges](const Coords& x) { return model::operand_place(c, tile_start(x, edges)); });
}

void add_unpaged(Hypotheses& list) {
  const Case& c = list.of();
  const std::string reason = "it was read by sequence, not through the page table";
  add_misplaced(list, reason, [&c](const Coords& x) { return model::windowed_place(c, x); });
  add_misplaced(list, reason, [&c](const Coords& x) {
    Place place = model::operand_place(c, x);
    place.a[c.operand.paging->sequence] = model::windowed_place(c, x).a[c.operand.paging->sequence];
    return place;
  });
}

// Whatever the mechanism, the wrong cells of one group in one tile share the value of some one other group.
void add_any_other_group(Hypotheses& list, const Tensor& tensor) {
  const Case& c = list.of();
  const auto moved = [&tensor](std::function<Index(Index)> index_for) {
    return Misread{.index = [&tensor, index_for = std::move(index_for)](const Tensor& read, const Place&, Index right) {
      return &read == &tensor ? index_for(right) : right;
    }};
  };
  std::vector<Misread> ways;
  const Index capacity = model::capacity_of(c.buffer(tensor.buffer), tensor.type);
  if (capacity <= Hypothesis::kMostChoices) {
    for (Index index = 0; index < capacity; ++index) ways.push_back(moved([index](Index) { return index; }));
  } else {
    ways.push_back(moved([&tensor](Index) { return tensor.offset; }));
    for (Index groups : {-1, 1, -2, 2, -3, 3, -4, 4}) {
      for (const Dim& dim : tensor.dims) {
        if (dim.stride != 0 && dim.extent > std::abs(groups))
          ways.push_back(moved([step = groups * dim.stride](Index right) { return right + step; }));
      }
    }
  }
  const auto group = [&c, &tensor, edges = level_edges(c).back()](const Coords& x) {
    const Index index = unbounded_offset(tensor.dims, model::operand_place(c, x).a);
    return wrapping_add(wrapping_mul(index, c.space.cells()), model::row_major_index(c.space, tile_start(x, edges)));
  };
  list.add_choice(Cause::AnotherGroupsScale, Depth::Symptom, "every wrong cell was decoded with another group's",
                  std::move(ways), group);
}

}  // namespace

void add_side_hypotheses(Hypotheses& list) {
  const Case& c = list.of();
  for (const Coords& edges : level_edges(c)) add_one_for_a_tile(list, edges);
  for (AxisId axis : c.space.ids()) {
    for (Index edge : tile_edges(c, axis)) {
      Coords edges;
      edges[axis] = edge;
      add_one_for_a_tile(list, edges);
    }
  }
  if (c.operand.paging) add_unpaged(list);
  if (!c.operand.window.empty())
    add_misplaced(list, "it was read without the window's origin", [](const Coords& x) { return Place{.a = x}; });
  model::for_each_encoded(c, [&](const Encoded& encoded, const model::Path&, std::size_t depth) {
    if (depth > 0) add_any_other_group(list, encoded.codes);
  });
}

}  // namespace tile_verify::diagnosis
