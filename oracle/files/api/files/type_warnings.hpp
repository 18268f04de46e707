// A buffer is bytes, and a tensor may read them as any type. Some readings cannot be what the user meant.
#pragma once

#include <tile_verify/case.hpp>

namespace tile_verify {

// A sentence for each buffer whose file, or list of values, has a type that its tensor misreads.
std::vector<std::string> type_warnings(const Case& c);

}  // namespace tile_verify
