// The few lines of a kernel's source that bear on a failure.
#pragma once

#include "diagnose/facts.hpp"

namespace tile_verify::diagnosis {

// "gather.cu:13", and the text of that line if it is in one of the workload's files.
std::string quoted(const workload::Workload& workload, const std::string& source);

// Each with its text, where one of the workload's files has it.
std::vector<ReportLine> source_lines(const Suspicion& suspicion, const Provenance& provenance,
                                     const workload::Workload& workload);

// Of that buffer's accesses. If it had none, of those that never ran.
Provenance::Lines guards_of(const Provenance& provenance, const std::string& buffer, bool of_stores);

}  // namespace tile_verify::diagnosis
