// Stands in for the embedded PTX in a build that does not run nvcc.
#include "kernels/built_in_launch.hpp"

namespace tile_verify {

std::string_view built_in_ptx(std::string_view /*entry*/, int /*architecture*/) {
  throw BackendUnavailable("this build has no compiled kernels: configure it with -DTILE_VERIFY_DEVICE_CODE=ON");
}

}  // namespace tile_verify
