// Runs workloads on the simulator, and keeps their kernels decoded. For any number of threads.
#pragma once

#include "backends/entries.hpp"

namespace tile_verify::backends {

class Simulation {
 public:
  Simulation();
  ~Simulation();

  // `entries` are the workload's. Throws BadInput for a launch that a driver would refuse.
  workload::Result run(const workload::Workload& workload, std::span<const Entry> entries) const;

 private:
  struct Kernels;
  std::unique_ptr<Kernels> kernels_;
};

}  // namespace tile_verify::backends
