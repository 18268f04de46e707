// A case as a job. Its areas are the buffers that the kernel is given, the output and, for a built-in kernel, the
// trace.
#pragma once

#include "compile/modules.hpp"
#include "job.hpp"
#include "kernels/built_in_launch.hpp"

namespace tile_verify::cuda {

// The case must outlive its job.
Job built_in_job(const Case& c, const BuiltInLaunch& launch);
// Throws BadInput where the entry, the launch or the arguments do not fit the module.
Job users_job(const Case& c, std::shared_ptr<const ptx::Module> module);

}  // namespace tile_verify::cuda
