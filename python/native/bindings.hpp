// The parts of the extension module. tile_verify/_native.pyi states their types.
#pragma once

#include <nanobind/nanobind.h>

namespace tile_verify::python {

namespace nb = nanobind;

void bind_campaigns(nb::module_& module);
void bind_cases(nb::module_& module);
void bind_families(nb::module_& module);
void bind_device(nb::module_& module);
void bind_findings(nb::module_& module);
void bind_origins(nb::module_& module);

}  // namespace tile_verify::python
