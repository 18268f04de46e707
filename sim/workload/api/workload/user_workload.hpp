// Someone's own kernel as a workload, and what that gave as a case's result.
#pragma once

#include "workload/workload.hpp"

namespace tile_verify::workload {

// Adds the kernel's launches. Its BufferArguments count among the workload's buffers, and `outputs` has the buffer of
// each OutputArgument. A grid-stride loop may be long, so the step limit grows with a block's share of `cells`.
void add_launches(Workload& workload, const UserKernel& first, std::span<const BufferId> outputs, Index cells);

// With the launches of the case's own kernel, if it has one.
CaseWorkload workload_of(const Case& c, const RunOptions& options);

// `outputs` as above. Without `count_loads`, there are no loads.
Observed observed_of(const Workload& workload, std::span<const BufferId> outputs, Ran ran, bool count_loads = false);

}  // namespace tile_verify::workload
