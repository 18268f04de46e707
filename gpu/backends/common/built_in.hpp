#pragma once

#include "backends/case_backend.hpp"

namespace tile_verify::backends {

std::variant<PreparedCase, NotRun> prepare_built_in(const Case& c, const RunOptions& options, int architecture);

}  // namespace tile_verify::backends
