#include "walk/miswalk.hpp"

#include "model/steps.hpp"
#include "model/tensor.hpp"
#include "support/integers.hpp"

namespace tile_verify::diagnosis {
namespace {

using model::Deal;
using model::Deals;
using model::Run;

constexpr Index kSpareSteps = Index{1} << 22;

// One run for each cut of a level, the fastest last.
struct Hand {
  std::vector<std::pair<const Cut*, Run>> runs;

  Index count() const {
    Index steps = 1;
    for (const auto& [cut, run] : runs) steps = saturating_mul(steps, run.count);
    return steps;
  }

  Coords origin_of(Index step, Coords origin) const {
    for (const auto& [cut, run] : runs | std::views::reverse) {
      const Index along = saturating_mul(run.first + step % run.count * run.stride, cut->tile);
      origin[cut->axis] = saturating_add(origin[cut->axis], along);
      step /= run.count;
    }
    return origin;
  }
};

std::pair<Index, Index> slipped_order(Slip slip, const std::optional<Order>& order, Index i, Index x, Index y) {
  const bool slips = slip == Slip::WholeStrips || slip == Slip::WholeNarrowStrips || slip == Slip::StraightStrips;
  if (!slips || !order || order->width == 1) return model::swizzled(order, i, x, y);
  const bool by_rows = order->swizzle == Swizzle::Row;
  Index& breadth = by_rows ? x : y;
  const Index width =
      slip == Slip::WholeStrips ? std::min(order->width, Index{1} << 31) : std::min(order->width, breadth);
  if (slip != Slip::StraightStrips) {
    breadth = ceil_div(breadth, width) * width;
    return model::swizzled(Order{order->swizzle, width}, i, x, y);
  }
  const Index strip_tiles = (by_rows ? y : x) * width;
  const Index first = i / strip_tiles * width;
  const Index strip_width = std::min(width, breadth - first);
  const Index step = i % strip_tiles / strip_width;
  const Index along = first + i % strip_tiles % strip_width;
  return by_rows ? std::pair(along, step) : std::pair(step, along);
}

Run slipped_run(Slip slip, const Deal& deal, Index position) {
  const Cut& cut = *deal.cut;
  Run run;
  if (cut.in_turns || cut.spread == Spread::Interleaved) {
    run = {position, deal.workers, ceil_div(std::max<Index>(deal.tiles - position, 0), deal.workers)};
    if (slip == Slip::CountRoundedDown) run.count = deal.tiles / deal.workers;
  } else {
    const Index length = slip == Slip::RunRoundedDown ? deal.tiles / deal.workers : ceil_div(deal.tiles, deal.workers);
    const bool clamps = cut.across && slip != Slip::UnclampedRun;
    run = {position * length, 1, clamps ? std::clamp<Index>(deal.tiles - position * length, 0, length) : length};
  }
  if (!cut.reversed) return run;
  if (slip == Slip::OwnRunBackwards && (cut.across || cut.in_turns))
    return {run.first + (run.count - 1) * run.stride, -run.stride, run.count};
  return {deal.tiles - 1 - run.first, -run.stride, run.count};
}

Index slipped_route(Slip slip, Index route, Index tiles) {
  if (route >= tiles) return slip == Slip::RouteUnclamped || slip == Slip::RouteUnchecked ? route : tiles - 1;
  if (route >= 0 || slip == Slip::RouteUnchecked) return route;
  return slip == Slip::RouteToFirstTile ? 0 : tiles - 1;
}

// Each function that walks returns whether the visits so far are the given ones.
class Miswalker {
 public:
  Miswalker(const Case& c, Slip slip, const Recorded& recorded)
      : case_(c),
        slip_(slip),
        deals_(model::deals_of(c)),
        launch_(model::launch_of(c)),
        left_(recorded.visits),
        cut_short_(recorded.cut_short),
        steps_left_(16 * std::ssize(left_) + kSpareSteps) {
    for (std::size_t i = 0; i < deals_.size(); ++i) {
      const Level& level = c.levels[i];
      const Index workers = level.launch.value_or(model::workers_on(deals_[i], GridDim::X));
      if (level.scope == Scope::Plane) std::tie(groups_, group_) = std::pair(workers, level.group.value_or(1));
      if (level.scope == Scope::Unit) units_ = level.launch ? c.plane_width : workers;
      if (level.scope == Scope::Unit && level.launch) groups_ = workers / c.plane_width;
    }
  }

  bool run_launch() {
    const auto [across, down, deep] = launch_.grid;
    const Index in_cube = groups_ * units_;
    for (Index cube = 0; cube < across * down * deep; ++cube) {
      for (Index place = 0; place < in_cube; ++place) {
        const auto id = [](Index value) { return static_cast<std::uint32_t>(value); };
        worker_ = {{id(cube % across), id(cube / across % down), id(cube / across / down)},
                   id(place / units_ * group_),
                   id(place % units_)};
        if (!run_box(0, {})) return false;
      }
    }
    return left_.empty();
  }

 private:
  bool run_box(std::size_t depth, const Coords& origin) {
    if (--steps_left_ < 0) return false;
    if (!model::inside(case_.space, origin)) return true;
    if (depth == deals_.size()) return visit(origin);
    const Level& level = case_.levels[depth];
    if (level.shared_by) return run_shared(depth, origin);
    const Hand hand = level.launch ? spanning_hand(level, deals_[depth]) : hand_at(depth, origin);
    const StepRange range = level.range.value_or(StepRange{0, kIndexMax});
    return run_steps(depth, origin, hand, range.base, saturating_add(range.base, range.count));
  }

  bool run_steps(std::size_t depth, const Coords& origin, const Hand& hand, Index first, Index end) {
    end = std::min(end, hand.count());
    for (Index step = first; step < end; ++step) {
      if (!run_box(depth + 1, hand.origin_of(step, origin))) return false;
    }
    return true;
  }

  bool run_shared(std::size_t depth, const Coords& origin) {
    const Hand outer = hand_at(depth, origin);
    const Index inner = hand_at(depth + 1, origin).count();
    const Index pairs = saturating_mul(outer.count(), inner);
    const Index cubes = *case_.levels[depth].shared_by;
    const Index length = slip_ == Slip::ShareRoundedDown ? pairs / cubes : ceil_div(pairs, cubes);
    const Index end = std::min(pairs, saturating_mul(worker_.cube[0] + Index{1}, length));
    for (Index pair = saturating_mul(worker_.cube[0], length); pair < end; pair += inner - pair % inner) {
      const Coords tile = outer.origin_of(pair / inner, origin);
      if (--steps_left_ < 0) return false;
      if (!model::inside(case_.space, tile)) continue;
      Index first = pair % inner;
      Index last = std::min(inner, first + end - pair);
      if (slip_ == Slip::ShareShiftedToZero) last -= first;
      if (slip_ == Slip::ShareShiftedToZero || slip_ == Slip::ShareFromStepZero) first = 0;
      if (!run_steps(depth + 1, tile, hand_at(depth + 1, tile), first, last)) return false;
    }
    return true;
  }

  bool visit(const Coords& leaf) {
    if (left_.empty() || left_[0].worker != worker_) return cut_short_;
    if (left_[0].leaf != leaf) return false;
    left_ = left_.subspan(1);
    return true;
  }

  Index id_at(const Level& level, const Deals& deals, GridDim dim) const {
    if (level.scope != Scope::Cube) return level.scope == Scope::Plane ? worker_.plane / group_ : worker_.unit;
    if (!level.order || dim == GridDim::Z) return worker_.cube[static_cast<std::size_t>(dim)];
    const Index across = model::workers_on(deals, GridDim::X);
    const auto [x, y] = slipped_order(slip_, level.order, worker_.cube[0] + worker_.cube[1] * across, across,
                                      model::workers_on(deals, GridDim::Y));
    return dim == GridDim::X ? x : y;
  }

  // The slowest digit is not reduced, so a wrong id shows as a position past the last.
  Index position_at(const Level& level, const Deals& deals, const Deal& deal) const {
    if (level.scope == Scope::Walk || level.shared_by) return 0;
    const bool as_listed = slip_ == Slip::IdInLevelOrder || slip_ == Slip::DealsInLevelOrder;
    Index id = id_at(level, deals, deal.dim);
    bool is_slowest = true;
    for (const Deal& other : deals) {
      if (other.dim != deal.dim || &other == &deal) continue;
      const bool is_faster = as_listed ? &other > &deal : other.cut->axis > deal.cut->axis;
      id /= is_faster ? other.workers : 1;
      is_slowest = is_slowest && is_faster;
    }
    return is_slowest ? id : id % deal.workers;
  }

  Hand hand_at(std::size_t depth, const Coords& origin) const {
    const Level& level = case_.levels[depth];
    Coords route_at = origin;
    for (Index& along : route_at.values) along = std::max<Index>(along, 0);
    Hand hand;
    for (const Deal& deal : deals_[depth]) {
      const Cut& cut = *deal.cut;
      hand.runs.emplace_back(
          &cut, cut.routed ? Run{slipped_route(slip_, model::integer_at(case_, *cut.routed, route_at), deal.tiles)}
                           : slipped_run(slip_, deal, position_at(level, deals_[depth], deal)));
    }
    const bool deals_out = level.scope != Scope::Walk && !level.shared_by;
    if (slip_ != Slip::StepsInLevelOrder && !(slip_ == Slip::DealsInLevelOrder && deals_out))
      std::ranges::sort(hand.runs, {}, [](const auto& run) { return run.first->axis; });
    return hand;
  }

  // One tile, or none for a spare worker.
  Hand spanning_hand(const Level& level, const Deals& deals) const {
    const Index in_cube = level.scope == Scope::Unit ? worker_.plane * units_ + worker_.unit : worker_.plane;
    Index id = (worker_.cube[0] + worker_.cube[1] * launch_.grid[0]) * *level.launch + in_cube;
    const auto take = [&](Index radix) { return std::exchange(id, id / radix) % radix; };
    const auto block = [&](std::size_t i) { return deals[i].cut->block.value_or(1); };
    const auto blocks = [&](std::size_t i) { return ceil_div(deals[i].tiles, block(i)); };
    std::array<Index, kMaxAxes> in_block{};
    std::array<Index, kMaxAxes> at{};
    for (std::size_t i = deals.size(); i-- > 0;) in_block[i] = take(block(i));
    if (deals.size() == 1) at[0] = take(blocks(0));
    if (deals.size() > 1)
      std::tie(at[0], at[1]) = slipped_order(slip_, level.order, take(blocks(0) * blocks(1)), blocks(0), blocks(1));
    for (std::size_t i = 2; i < deals.size(); ++i) at[i] = take(blocks(i));
    Hand hand;
    for (std::size_t i = 0; i < deals.size(); ++i) {
      const Index tile = at[i] * block(i) + in_block[i];
      const Index count = id == 0 && tile < deals[i].tiles ? 1 : 0;
      hand.runs.emplace_back(deals[i].cut, Run{deals[i].cut->reversed ? deals[i].tiles - 1 - tile : tile, 1, count});
    }
    return hand;
  }

  const Case& case_;
  Slip slip_;
  std::vector<Deals> deals_;
  LaunchShape launch_;
  std::span<const Visit> left_;
  bool cut_short_;
  Index steps_left_;
  Index groups_ = 1;  // Of planes, in a cube.
  Index group_ = 1;
  Index units_ = 1;
  Worker worker_;
};

}  // namespace

bool walks_as(const Case& c, std::vector<Level> levels, Slip slip, const Recorded& recorded) {
  Case other = c;
  other.levels = std::move(levels);
  return Miswalker(other, slip, recorded).run_launch();
}

}  // namespace tile_verify::diagnosis
