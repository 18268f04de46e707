// More evidence for a trial, from running a small case again on other data.
#pragma once

#include "values/trial.hpp"

namespace tile_verify::diagnosis {

void hear_reruns(Trial& trial, const Case& c, const Backend& backend);

}  // namespace tile_verify::diagnosis
