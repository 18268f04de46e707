// The part of a diagnosis that is about wrong values.
#pragma once

#include "cause.hpp"
#include "values/evidence.hpp"

namespace tile_verify::diagnosis {

// The first wrong cell, how it should have been read, and the pattern. The evidence has a wrong element.
std::vector<ReportLine> value_lines(const Evidence& evidence);

// The same, with the cause. A backend, if there is one, runs a small case again on other values.
Part diagnose_values(const Evidence& evidence, const Backend* backend);

}  // namespace tile_verify::diagnosis
