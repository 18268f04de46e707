// Where a value in device memory came from.
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <tile_verify/refusal.hpp>

#include "diagnose/facts.hpp"
#include "diagnose/words.hpp"
#include "on_device.hpp"
#include "report/report.hpp"

namespace tile_verify::python {
namespace {

void set_tracing(bool is_on) {
  on_device(
      [&](runtime::Device& device) { is_on ? device.simulator.start_tracing() : device.simulator.stop_tracing(); },
      "PyTorch");
}

// `name_of` gives the caller's name for an allocation.
std::string origin_text(runtime::Address address, std::uint64_t size,
                        const std::function<std::string(std::string)>& name_of) {
  bool is_tracing = false;
  std::optional<Provenance> found;
  const auto follow = [&](runtime::Device& device) {
    is_tracing = device.simulator.is_tracing();
    if (is_tracing) found = device.simulator.provenance_of({address, size});
  };
  on_device(follow, "PyTorch");
  if (!is_tracing) throw BadInput("origin_of() and the launches must be inside `with record_origins():`");
  if (!found) throw BadInput("there was too much to record; use smaller tensors, or fewer launches");
  if (!found->store) return lines_text(std::vector<ReportLine>{{"written", "by no kernel since the recording began"}});

  std::map<std::string, std::string> names;
  for (Provenance::Load& load : found->loads) {
    std::string& name = names[load.access.buffer];
    if (name.empty()) name = name_of(load.access.buffer);
    load.access.buffer = name;
  }
  std::vector<ReportLine> lines = diagnosis::compare_reads({}, *found).lines;
  lines.push_back(
      {"written", "by " + diagnosis::actor_text({.thread = found->store->thread, .source = found->store->source})});
  return lines_text(lines);
}

}  // namespace

void bind_origins(nb::module_& module) {
  module.def("set_tracing", set_tracing);
  module.def("origin_text", origin_text);
}

}  // namespace tile_verify::python
