#include "built_in.hpp"

namespace tile_verify::backends {

std::variant<PreparedCase, NotRun> prepare_built_in(const Case& /*c*/, const RunOptions& /*options*/,
                                                    int /*architecture*/) {
  return NotRun{"this build has no built-in kernels, since it was made without the CUDA Toolkit"};
}

}  // namespace tile_verify::backends
