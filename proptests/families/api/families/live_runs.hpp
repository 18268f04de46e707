// The cells whose values reach the output, a run at a time.
#pragma once

#include "model/window.hpp"

#include <functional>

namespace tile_verify::family {

// The cells of every run, from its first, along the last axis. It is 1 where that axis is windowed or paged.
Index run_length(const Case& c);

// Visits the first cell of each run of a valid case, except those that the output's window masks.
// A run's cells lie at consecutive coordinates of the operand, and are masked alike.
void for_each_run(const Case& c, const std::function<void(const Coords& x)>& visit);

}  // namespace tile_verify::family
