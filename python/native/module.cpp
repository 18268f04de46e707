#include <tile_verify/refusal.hpp>

#include "bindings.hpp"

NB_MODULE(_native, module) {
  using namespace tile_verify::python;
  const nb::exception<tile_verify::BadInput> bad_input(module, "BadInput", PyExc_ValueError);
  nb::set_leak_warnings(false);  // PyTorch's dispatcher holds our objects until after Python has ended.
  module.attr("version") = TILE_VERIFY_VERSION;
  bind_cases(module);
  bind_families(module);
  bind_campaigns(module);
  bind_device(module);
  bind_findings(module);
  bind_origins(module);
}
