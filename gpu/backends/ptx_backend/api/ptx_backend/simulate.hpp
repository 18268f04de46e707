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
  // As in workload::Runner.
  std::vector<Provenance> trace_values(const workload::Workload& workload, std::span<const Entry> entries,
                                       std::span<const workload::Extent> extents) const;
  std::optional<Provenance> trace_address(const workload::Workload& workload, std::span<const Entry> entries,
                                          const Fault& fault) const;

 private:
  struct Kernels;
  std::unique_ptr<Kernels> kernels_;
};

}  // namespace tile_verify::backends
