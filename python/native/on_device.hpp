// A call of the runtime from Python.
#pragma once

#include "bindings.hpp"
#include "runtime/device.hpp"

namespace tile_verify::python {

// Other threads run meanwhile. Where it returns false, the runtime has recorded why.
inline bool on_device(runtime::CallBody body, const char* name) {
  const nb::gil_scoped_release others_run;
  return runtime::call_device(body, name) == cudaSuccess;
}

}  // namespace tile_verify::python
