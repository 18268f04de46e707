// Draws the walk.
#include <algorithm>

#include "generator/tensors.hpp"

namespace tile_verify::generator {
namespace {

class LevelDrawer {
 public:
  explicit LevelDrawer(Draft& draft) : draft_(draft), choose_(draft.choose), c_(draft.c), edges_(c_.space.extents()) {}

  void draw() {
    c_.plane_width = choose_.one_of<Index>({1, 2, 3, 4, 4, 8, 8, 16, 32});
    if (choose_.chance(3)) c_.plane_width = choose_.one_of<Index>({31, 33, 64});
    if (choose_.chance(4)) {
      if (choose_.chance(60)) c_.levels = default_levels(c_.space);
    } else if (choose_.chance(18)) {
      draw_from_spanning();
    } else {
      draw_from_cubes();
    }
  }

 private:
  void draw_from_cubes() {
    maybe_walk(12);
    if (choose_.chance(14)) {
      add_shared();
    } else if (choose_.chance(75)) {
      add_cubes();
    }
    maybe_walk(45);
    if (choose_.chance(45)) add_planes();
    draw_below_planes();
  }

  void draw_from_spanning() {
    const Scope scope = choose_.one_of({Scope::Plane, Scope::Plane, Scope::Unit});
    add_spanning(scope);
    if (scope == Scope::Plane) {
      draw_below_planes();
    } else {
      maybe_walk(40);
    }
  }

  void draw_below_planes() {
    maybe_walk(25);
    if (choose_.chance(35)) add_units();
    maybe_walk(12);
  }

  Index first_tile(AxisId axis) {
    const Index extent = edges_[axis];
    Index unit = 1;
    if (axis == c_.space.last() && choose_.chance(80)) unit = c_.read.width;
    if (draft_.paged && axis == draft_.paged->position && choose_.chance(50)) unit = draft_.paged->page_size;
    // Only a tile of one sequence can pin its pages.
    if (draft_.paged && axis == draft_.paged->sequence && choose_.chance(75)) return 1;
    if (choose_.chance(10)) return std::max<Index>(1, extent + choose_.between(-1, 2));
    const Index tiles = choose_.between(2, 7);
    const Index tile = ceil_div(ceil_div(extent, tiles), unit) * unit;
    return choose_.chance(30) ? unit * choose_.between(1, 4) : tile;
  }

  Index inner_tile(AxisId axis) {
    const Index unit = axis == c_.space.last() && choose_.chance(70) ? c_.read.width : 1;
    std::vector<Index> divisors;
    for (Index tile = unit; tile <= edges_[axis]; tile += unit) {
      if (edges_[axis] % tile == 0) divisors.push_back(tile);
    }
    return divisors.empty() ? edges_[axis] : choose_.element_of(divisors);
  }

  // Adds a level of bare cuts, and returns how many tiles each makes.
  std::vector<Index> add_level(Scope scope, Index least_cuts) {
    std::vector<AxisId> axes = shuffled_axes(draft_);
    if (draft_.paged && !is_cut_[draft_.paged->sequence] && choose_.chance(60)) {
      std::iter_swap(axes.begin(), std::ranges::find(axes, draft_.paged->sequence));
    }
    const Index cuts = std::max(least_cuts, choose_.chance(3) ? 0 : choose_.one_of<Index>({1, 1, 2, 2, 2, 3, 4}));
    axes.resize(std::min(axes.size(), static_cast<std::size_t>(cuts)));
    choose_.shuffle(axes);

    Level& level = c_.levels.emplace_back(Level{.scope = scope});
    std::vector<Index> tiles;
    for (AxisId axis : axes) {
      const Index tile = std::exchange(is_cut_[axis], true) ? inner_tile(axis) : first_tile(axis);
      tiles.push_back(ceil_div(std::exchange(edges_[axis], tile), tile));
      level.cuts.push_back({.axis = axis, .tile = tile});
    }
    return tiles;
  }

  // Shares the last level's tiles among at most `most` workers, and returns how many there are.
  Index deal(std::span<const Index> tiles, Index most) {
    Index workers = 1;
    for (std::size_t i = 0; i < tiles.size(); ++i) {
      Cut& cut = c_.levels.back().cuts[i];
      const Index room = most / workers;
      if (tiles[i] > room || choose_.chance(35)) {
        const Index widest = std::min({room, tiles[i] + 1, Index{5}});
        cut.across = choose_.between(std::min<Index>(widest, choose_.chance(85) ? 2 : 1), widest);
        if (choose_.chance(60))
          cut.spread = choose_.one_of({Spread::Interleaved, Spread::Interleaved, Spread::Contiguous});
      }
      workers *= cut.across.value_or(tiles[i]);
    }
    return workers;
  }

  IndexSource draw_route(Index tiles) {
    if (choose_.chance(35)) return choose_.chance(10) ? Index{1} << 32 : choose_.between(0, tiles + 1);
    std::vector<AxisId> axes = shuffled_axes(draft_);
    axes.resize(std::min(axes.size(), choose_.one_of<std::size_t>({1, 1, 2, 0})));
    return draw_index_tensor(draft_, "routes", axes,
                             [&] { return choose_.chance(5) ? wild_integer(choose_) : choose_.between(-1, tiles); });
  }

  void vary_cuts(std::span<const Index> tiles) {
    for (std::size_t i = 0; i < tiles.size(); ++i) {
      Cut& cut = c_.levels.back().cuts[i];
      if (choose_.chance(18)) cut.reversed = true;
      if (choose_.chance(4)) cut.routed = draw_route(tiles[i]);
    }
  }

  void vary_steps(std::span<const Index> tiles) {
    vary_cuts(tiles);
    if (!choose_.chance(5)) return;
    const Index base = choose_.chance(5) ? Index{1} << 32 : choose_.between(0, 2);
    c_.levels.back().range = StepRange{base, choose_.one_of<Index>({1, 2, 3, 5, 0, Index{1} << 32, kIndexMax})};
  }

  Order draw_order() {
    return {choose_.one_of({Swizzle::Row, Swizzle::Col}), choose_.one_of<Index>({2, 2, 3, 3, 4, 8, 1})};
  }

  void maybe_walk(int percent) {
    if (!choose_.chance(percent)) return;
    vary_steps(add_level(Scope::Walk, 0));
    const bool staged = c_.read.delivery == Delivery::Async;
    if (!c_.levels.front().launch && choose_.chance(staged ? 30 : 4)) c_.levels.back().fillers = choose_.between(0, 2);
  }

  void add_cubes() {
    const bool swizzled = c_.space.rank() >= 2 && choose_.chance(28);
    const std::vector<Index> tiles = add_level(Scope::Cube, swizzled ? 2 : 0);
    Level& level = c_.levels.back();
    deal(tiles, swizzled ? 42 : 12);
    vary_steps(tiles);
    if (swizzled) level.order = draw_order();
    if (!choose_.chance(35)) return;
    std::vector<GridDim> dims;
    if (swizzled) dims = {GridDim::X, GridDim::Y};
    while (dims.size() < tiles.size()) dims.push_back(swizzled ? GridDim::Z : static_cast<GridDim>(choose_.below(3)));
    choose_.shuffle(dims);
    for (std::size_t i = 0; i < dims.size(); ++i) level.cuts[i].dim = dims[i];
  }

  void add_shared() {
    add_level(Scope::Cube, 0);
    c_.levels.back().shared_by = choose_.between(1, 9);
    vary_cuts(add_level(Scope::Walk, 1));
  }

  void add_planes() {
    const std::vector<Index> tiles = add_level(Scope::Plane, 0);
    const Index planes = deal(tiles, choose_.chance(10) ? 8 : 4);
    vary_steps(tiles);
    if (planes <= 4 && choose_.chance(18)) c_.levels.back().group = choose_.between(1, 2);
  }

  void add_units() {
    const std::vector<Index> tiles = add_level(Scope::Unit, 0);
    if (tiles.size() == 1 && choose_.chance(50)) {
      c_.levels.back().cuts[0].in_turns = true;
    } else {
      deal(tiles, c_.plane_width);
    }
    vary_steps(tiles);
  }

  void add_spanning(Scope scope) {
    const bool swizzled = c_.space.rank() >= 2 && choose_.chance(50);
    add_level(scope, swizzled ? 2 : 1);
    Level& level = c_.levels.back();
    level.launch = choose_.between(1, 5) * (scope == Scope::Unit ? c_.plane_width : 1);
    if (swizzled) level.order = draw_order();
    for (Cut& cut : level.cuts) {
      if (choose_.chance(18)) cut.reversed = true;
      if (choose_.chance(25)) cut.block = choose_.between(1, 3);
    }
  }

  Draft& draft_;
  Choices& choose_;
  Case& c_;
  Coords edges_;
  PerAxis<bool> is_cut_;
};

}  // namespace

void draw_levels(Draft& draft) { LevelDrawer(draft).draw(); }

}  // namespace tile_verify::generator
