// A backend that runs workloads, and so cases.
#pragma once

#include "workload/workload.hpp"

#include <functional>

namespace tile_verify::backends {

struct PreparedCase {
  workload::CaseWorkload made;
  std::function<Observed(const workload::Workload&, workload::Ran)> observe;
};

class CaseBackend : public Backend, public workload::Runner {
 public:
  Outcome run(const Case& c, const RunOptions& options) const final;
  std::vector<Outcome> run_batch(std::span<const Case> cases, const RunOptions& options) const final;
  workload::CaseWorkload workload_of(const Case& c) const final;

  // With the case's own kernel, or else a built-in one.
  std::variant<PreparedCase, NotRun> prepare(const Case& c, const RunOptions& options) const;

 private:
  virtual int architecture() const = 0;  // That the built-in kernels are picked for: 90 for sm_90.
};

}  // namespace tile_verify::backends
