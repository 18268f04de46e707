// The features and edges of a walk.
#include <algorithm>

#include "feature_list.hpp"
#include "model/walk.hpp"

namespace tile_verify::coverage {
namespace {

using model::Deal;
using model::Deals;
using CaseTest = std::function<bool(const Case&)>;

CaseTest some_level(bool (*test)(const Level&, const Deals&)) {
  return [test](const Case& c) {
    const std::vector<Deals> deals = model::deals_of(c);
    return std::ranges::any_of(c.levels,
                               [&](const Level& level) { return test(level, deals[&level - c.levels.data()]); });
  };
}

// Of a cut that makes several tiles.
CaseTest some_cut(bool (*test)(const Cut&, const Deal&)) {
  return [test](const Case& c) {
    return std::ranges::any_of(model::deals_of(c), [&](const Deals& deals) {
      return std::ranges::any_of(deals, [&](const Deal& deal) { return deal.tiles > 1 && test(*deal.cut, deal); });
    });
  };
}

template <Scope kScope>
bool deals_to(const Level& level, const Deals& deals) {
  return level.scope == kScope && !level.launch &&
         std::ranges::any_of(deals, [](const Deal& deal) { return deal.tiles > 1; });
}

template <Swizzle kSwizzle>
bool is_swizzled(const Level& level, const Deals& /*deals*/) {
  return level.order && level.order->swizzle == kSwizzle && level.order->width > 1;
}

bool has_ragged_strip(const Level& level, const Deals& deals) {
  if (!level.order || level.launch) return false;
  const Index breadth = model::workers_on(deals, level.order->swizzle == Swizzle::Row ? GridDim::X : GridDim::Y);
  return breadth > level.order->width && breadth % level.order->width != 0;
}

bool has_digits_out_of_order(const Level& /*level*/, const Deals& deals) {
  return std::ranges::adjacent_find(deals, [](const Deal& a, const Deal& b) {
           return a.dim == b.dim && a.workers > 1 && b.workers > 1 && a.cut->axis > b.cut->axis;
         }) != deals.end();
}

bool has_overhang(const Case& c) {
  const Coords edges = model::leaf_edges(c);
  return std::ranges::any_of(c.space.ids(), [&](AxisId axis) { return c.space[axis].extent % edges[axis] != 0; });
}

bool spans_launch(const Case& c) { return !c.levels.empty() && c.levels[0].launch; }

bool has_spare_workers(const Case& c) {
  return spans_launch(c) && c.levels.size() == 1 && model::worker_count(c) > model::leaf_count(c);
}

}  // namespace

void list_walk_features(std::vector<Feature>& features) {
  const auto add = [&](std::string name, CaseTest test) {
    features.push_back({"walks", std::move(name), std::move(test)});
  };
  add("walk", some_level(deals_to<Scope::Walk>));
  add("cube", some_level(deals_to<Scope::Cube>));
  add("plane", some_level(deals_to<Scope::Plane>));
  add("unit", some_level(deals_to<Scope::Unit>));
  add("overhang", has_overhang);
  add("uneven runs", some_cut([](const Cut& cut, const Deal& deal) {
        return cut.spread != Spread::Interleaved && cut.across && deal.tiles % deal.workers != 0;
      }));
  add("interleaved", some_cut([](const Cut& cut, const Deal& deal) {
        return cut.spread == Spread::Interleaved && deal.tiles % deal.workers != 0;
      }));
  add("in turns", some_cut([](const Cut& cut, const Deal&) { return bool(cut.in_turns); }));
  add("idle workers", some_cut([](const Cut&, const Deal& deal) { return deal.workers > deal.tiles; }));
  add("shared ids", some_level(has_digits_out_of_order));
  add("reversed",
      some_cut([](const Cut& cut, const Deal& deal) { return cut.reversed && cut.across && deal.workers > 1; }));
  add("routed",
      some_cut([](const Cut& cut, const Deal&) { return cut.routed && std::holds_alternative<Tensor>(*cut.routed); }));
  add("route past the end", some_cut([](const Cut& cut, const Deal& deal) {
        const Index* route = cut.routed ? std::get_if<Index>(&*cut.routed) : nullptr;
        return route != nullptr && *route >= deal.tiles;
      }));
  add("range", some_level([](const Level& level, const Deals&) { return level.range.has_value(); }));
  add("groups", some_level([](const Level& level, const Deals&) { return level.group > 1; }));
  add("fillers", some_level([](const Level& level, const Deals&) { return level.fillers > 0; }));
  add("row swizzle", some_level(is_swizzled<Swizzle::Row>));
  add("col swizzle", some_level(is_swizzled<Swizzle::Col>));
  add("ragged strips", some_level(has_ragged_strip));
  add("spanning planes", [](const Case& c) { return spans_launch(c) && c.levels[0].scope == Scope::Plane; });
  add("spanning units", [](const Case& c) { return spans_launch(c) && c.levels[0].scope == Scope::Unit; });
  add("blocks", some_cut([](const Cut& cut, const Deal&) { return cut.block > 1; }));
  add("spare workers", has_spare_workers);
  add("folded grid", [](const Case& c) { return spans_launch(c) && model::launch_of(c).grid[1] > 1; });
  add("stream-K", some_level([](const Level& level, const Deals&) { return level.shared_by > 1; }));
  add("8 axes", [](const Case& c) { return c.space.rank() == kMaxAxes; });
}

}  // namespace tile_verify::coverage
