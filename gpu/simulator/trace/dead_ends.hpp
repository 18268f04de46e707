// Loads that came to nothing.
#pragma once

#include "trace/tracer.hpp"

#include <set>

namespace tile_verify::ptx {

struct TracedBlock {
  const Tracer::TracedLaunch* launch = nullptr;
  BlockId number = 0;
  auto operator<=>(const TracedBlock&) const = default;
};

struct DeadEndNodes {
  std::uint32_t load = 0;
  std::uint32_t last_use = 0;
};

// The first loads on which nothing in `output` depends, of those blocks and of any whose store `store` overwrote.
std::vector<DeadEndNodes> dead_ends_of(const Tracer& tracer, std::set<TracedBlock> blocks, simulator::Range output,
                                       std::uint32_t store);

}  // namespace tile_verify::ptx
