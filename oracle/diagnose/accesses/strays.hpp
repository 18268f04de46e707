// Why an access left its buffer. The evidence is null where there is no output to go by.
#pragma once

#include "cause.hpp"
#include "values/evidence.hpp"
#include "values/misread.hpp"

namespace tile_verify::diagnosis {

Suspects causes_of_stray_read(const Case& c, const Access& access, const Evidence* evidence);

// Also for a store to an element that another thread writes.
Suspects causes_of_stray_store(const Case& c, const Access& access, const Evidence* evidence);

}  // namespace tile_verify::diagnosis
