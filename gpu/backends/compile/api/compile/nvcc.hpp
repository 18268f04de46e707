// CUDA source to PTX.
#pragma once

#include "compile/cache.hpp"

#include <tile_verify/user_kernel.hpp>

namespace tile_verify::compile {

// $CUDACXX, or else the one on the PATH, or else the one that built this program. Throws BackendUnavailable.
std::filesystem::path find_nvcc();

// What nvcc is told, but for where its output goes.
std::vector<std::string> nvcc_arguments(const UserKernel& kernel);

// nvcc runs in the source's folder, unless the cache has the answer. Throws BadInput with what nvcc printed.
Compiled compile_to_ptx(const std::filesystem::path& nvcc, const UserKernel& kernel);

}  // namespace tile_verify::compile
