// The part of a diagnosis that is about faults: stray and misaligned accesses, races, barriers and traps.
#pragma once

#include "cause.hpp"
#include "values/evidence.hpp"

namespace tile_verify::diagnosis {

// There is a fault, and the contract allows none of them.
std::vector<ReportLine> fault_lines(std::span<const Fault> faults);

// The same faults, with their cause. The evidence is null where there is no output to go by.
Part diagnose_accesses(const Case& c, std::span<const Fault> faults, const Evidence* evidence);

}  // namespace tile_verify::diagnosis
