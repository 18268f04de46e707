// The part of a diagnosis that is about the launch's shape and the trace.
#pragma once

#include "cause.hpp"

namespace tile_verify::diagnosis {

// None where both are right. Where a fault `cut_short` the launch, visits that are only missing are not its walk's
// fault.
std::optional<Part> diagnose_walk(const Case& c, Trace actual, bool cut_short);

}  // namespace tile_verify::diagnosis
