#include "model/walk.hpp"

#include "model/steps.hpp"
#include "support/integers.hpp"

namespace tile_verify::model {
namespace {

// The workers of one cube.
struct Crew {
  Index groups = 1;
  Index planes_in_group = 1;
  Index units = 1;
};

Crew crew_of(const Case& c, const std::vector<Deals>& deals) {
  Crew crew;
  for (std::size_t i = 0; i < deals.size(); ++i) {
    const Level& level = c.levels[i];
    if (level.scope == Scope::Plane) {
      crew.groups = level.launch.value_or(workers_on(deals[i], GridDim::X));
      crew.planes_in_group = level.group.value_or(1);
    } else if (level.scope == Scope::Unit && level.launch) {
      crew = {.groups = *level.launch / c.plane_width, .units = c.plane_width};
    } else if (level.scope == Scope::Unit) {
      crew.units = workers_on(deals[i], GridDim::X);
    }
  }
  return crew;
}

class Walker {
 public:
  Walker(const Case& c, const std::function<void(const Visit&)>& visit)
      : case_(c), deals_(deals_of(c)), launch_(launch_of(c)), crew_(crew_of(c, deals_)), visit_(visit) {}

  void run_launch() {
    auto& [x, y, z] = worker_.cube;
    for (z = 0; z < launch_.grid[2]; ++z) {
      for (y = 0; y < launch_.grid[1]; ++y) {
        for (x = 0; x < launch_.grid[0]; ++x) run_cube();
      }
    }
  }

 private:
  void run_cube() {
    for (Index group = 0; group < crew_.groups; ++group) {
      worker_.plane = static_cast<std::uint32_t>(group * crew_.planes_in_group);
      for (worker_.unit = 0; worker_.unit < crew_.units; ++worker_.unit) run_box(0, Coords{});
    }
  }

  void run_box(std::size_t depth, const Coords& origin) {
    if (!inside(case_.space, origin)) return;
    if (depth == deals_.size()) {
      visit_({worker_, origin});
    } else if (case_.levels[depth].launch) {
      if (const auto tile = spanning_tile(case_.levels[depth], deals_[depth], launch_, worker_))
        run_box(depth + 1, *tile);
    } else if (case_.levels[depth].shared_by) {
      run_shared(depth, origin);
    } else {
      run_steps(depth, origin);
    }
  }

  void run_steps(std::size_t depth, const Coords& origin) {
    const LevelSteps steps = steps_at(depth, origin);
    const StepRange range = case_.levels[depth].range.value_or(StepRange{0, kIndexMax});
    const Index end = std::min(steps.count(), saturating_add(range.base, range.count));
    for (Index i = range.base; i < end; ++i) run_box(depth + 1, steps.origin_of(i, origin));
  }

  // Each cube takes one run of the pairs (step of this level, step of the next).
  void run_shared(std::size_t depth, const Coords& origin) {
    const LevelSteps outer = steps_at(depth, origin);
    const Index inner_count = steps_at(depth + 1, origin).count();
    const Index pairs = outer.count() * inner_count;
    const Index length = ceil_div(pairs, *case_.levels[depth].shared_by);
    const Index first = worker_.cube[0] * length;
    for (Index pair = first; pair < std::min(pairs, first + length); ++pair) {
      const Coords tile = outer.origin_of(pair / inner_count, origin);
      if (inside(case_.space, tile)) run_box(depth + 2, steps_at(depth + 1, tile).origin_of(pair % inner_count, tile));
    }
  }

  LevelSteps steps_at(std::size_t depth, const Coords& origin) const {
    return steps_of(case_, case_.levels[depth], deals_[depth], worker_, origin);
  }

  const Case& case_;
  std::vector<Deals> deals_;
  LaunchShape launch_;
  Crew crew_;
  const std::function<void(const Visit&)>& visit_;
  Worker worker_;
};

}  // namespace

void for_each_visit(const Case& c, const std::function<void(const Visit&)>& visit) { Walker(c, visit).run_launch(); }

Trace trace_of(const Case& c) {
  Trace trace{.launch = launch_of(c)};
  for_each_visit(c, [&](const Visit& visit) { trace.visits.push_back(visit); });
  return trace;
}

bool visits_every_cell_once(const Case& c) {
  return std::ranges::none_of(c.levels, [](const Level& level) {
    return level.range || std::ranges::any_of(level.cuts, [](const Cut& cut) { return cut.routed.has_value(); });
  });
}

Index leaf_count(const Case& c) {
  Index leaves = 1;
  for (const Deals& deals : deals_of(c)) {
    for (const Deal& deal : deals) leaves = saturating_mul(leaves, deal.tiles);
  }
  return leaves;
}

Index worker_count(const Case& c) {
  const Crew crew = crew_of(c, deals_of(c));
  Index workers = saturating_mul(crew.groups, crew.units);
  for (Index cubes : launch_of(c).grid) workers = saturating_mul(workers, cubes);
  return workers;
}

}  // namespace tile_verify::model
