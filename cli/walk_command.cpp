// Prints a trace as it is walked, so that a long one needs no memory.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tile_verify/refusal.hpp>

#include "commands.hpp"
#include "jobs.hpp"
#include "model/text.hpp"
#include "model/walk.hpp"
#include "support/escape.hpp"

namespace tile_verify::cli {
namespace {

std::string coords_text(const Space& space, const Coords& x) {
  return fmt::format("[{}]", fmt::join(x.values.begin(), x.values.begin() + std::ssize(space.axes), ", "));
}

void print_json(const Case& c) {
  const LaunchShape launch = model::launch_of(c);
  fmt::print(R"({{"grid": [{}], "block": [{}, {}], "workers": [)", fmt::join(launch.grid, ", "), launch.plane_width,
             launch.planes);
  std::optional<Worker> current;
  model::for_each_visit(c, [&](const Visit& visit) {
    const Worker& worker = visit.worker;
    if (worker == current) {
      fmt::print(", ");
    } else {
      fmt::print("{}\n  {{\"cube\": [{}], \"plane\": {}, \"unit\": {}, \"leaves\": [", current ? "]}," : "",
                 fmt::join(worker.cube, ", "), worker.plane, worker.unit);
    }
    current = worker;
    fmt::print("{}", coords_text(c.space, visit.leaf));
  });
  fmt::print("{}]}}\n", current ? "]}\n" : "");
}

void print_text(const Case& c) {
  fmt::print("launch  {}\n", model::launch_text(model::launch_of(c)));
  fmt::print("leaves  with edges {}, by origin:", printable(model::cell_text(c.space, model::leaf_edges(c))));
  std::optional<Worker> current;
  model::for_each_visit(c, [&](const Visit& visit) {
    if (visit.worker != current) fmt::print("\n  {} ", model::worker_text(visit.worker));
    current = visit.worker;
    fmt::print(" {}", coords_text(c.space, visit.leaf));
  });
  fmt::print("{}\n", current ? "" : " none is visited");
}

}  // namespace

Exit walk(const std::string& file, bool as_json) {
  const Case c = open_case(file);
  if (c.kernel) throw BadInput(fmt::format("{}: a case with its own kernel has no walk", file));
  (as_json ? print_json : print_text)(c);
  return Exit::Right;
}

}  // namespace tile_verify::cli
