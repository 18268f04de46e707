#include "ptx_backend/case_runner.hpp"

namespace tile_verify::ptx {

CaseRun CaseRunner::run_built_in(const Case& /*c*/, const RunOptions& /*options*/) const {
  return {NotRun{"this build has no built-in kernels, since it was made without the CUDA Toolkit"}};
}

}  // namespace tile_verify::ptx
