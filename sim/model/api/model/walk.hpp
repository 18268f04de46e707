// Who visits which leaves, in what order.
#pragma once

#include <functional>

#include "model/launch.hpp"

namespace tile_verify::model {

// In the trace's order, and only leaves that hold a cell.
void for_each_visit(const Case& c, const std::function<void(const Visit&)>& visit);

Trace trace_of(const Case& c);

// Every tile is visited exactly once, unless a level has a `range` or a routed cut.
bool visits_every_cell_once(const Case& c);

// With those that lie outside the space. Saturates.
Index leaf_count(const Case& c);

// The workers that the trace can name, idle or not. Saturates.
Index worker_count(const Case& c);

}  // namespace tile_verify::model
