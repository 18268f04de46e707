#include "model/text.hpp"
#include "support/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tile_verify::model {

std::string cell_text(const Space& space, const Coords& x) {
  std::string text;
  for (AxisId axis : space.ids()) text += fmt::format("{}{}={}", text.empty() ? "" : ", ", space[axis].name, x[axis]);
  return text;
}

std::string worker_text(const Worker& worker) {
  return fmt::format("cube ({}) plane {} unit {}", fmt::join(worker.cube, ", "), worker.plane, worker.unit);
}

std::string launch_text(const LaunchShape& launch) {
  return fmt::format("{} cubes of {} by {}", fmt::join(launch.grid, " x "), count_text(launch.plane_width, "unit"),
                     count_text(launch.planes, "plane"));
}

}  // namespace tile_verify::model
