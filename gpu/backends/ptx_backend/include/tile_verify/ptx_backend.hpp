// The backend that executes a kernel's PTX on the CPU. docs/ptx.md says what it checks.
#pragma once

#include <tile_verify/result.hpp>

#include <memory>

namespace tile_verify {

// It keeps the kernels that it has compiled and decoded, so use one for many cases.
std::unique_ptr<Backend> ptx_backend();

}  // namespace tile_verify
