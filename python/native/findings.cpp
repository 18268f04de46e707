// What the runtime has found, which of it is allowed, and Ctrl-C during a launch.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <tile_verify/refusal.hpp>

#include <csignal>

#include "files/allowances.hpp"
#include "on_device.hpp"
#include "programs/program_report.hpp"
#include "report/allowed.hpp"

namespace tile_verify::python {
namespace {

using runtime::ProgramFault;
using runtime::Tally;

std::atomic<bool>* interrupt_flag = nullptr;
std::array<struct sigaction, NSIG> pythons_handlers{};

void interrupt_launch(int number) {
  *interrupt_flag = true;
  pythons_handlers[number].sa_handler(number);
}

// Python runs a handler only between its own instructions, so the launch must end first. SIGALRM is a test's timeout.
void forward_signals() {
  for (const int number : {SIGINT, SIGALRM}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    const auto handler = action.sa_handler;
    if ((action.sa_flags & SA_SIGINFO) != 0 || handler == SIG_DFL || handler == SIG_IGN || handler == interrupt_launch)
      continue;
    pythons_handlers[number] = action;
    action.sa_handler = interrupt_launch;
    sigaction(number, &action, nullptr);
  }
}

// `on_trouble` is called in the thread whose CUDA call met a fault or a gap, while Python's stack still shows the call.
void start_device(const nb::callable& on_trouble) {
  runtime::Settings::from_environment();  // For its refusal.
  const auto tell = [callback = nb::handle(on_trouble).inc_ref()] {
    const nb::gil_scoped_acquire lock;
    if (!lock.is_valid()) return;  // Python is ending.
    try {
      callback();
    } catch (nb::python_error& error) {
      if (error.matches(PyExc_KeyboardInterrupt)) {
        PyErr_SetInterrupt();
      } else {
        error.discard_as_unraisable(callback);
      }
    }
  };
  const auto start = [&](runtime::Device& device) {
    device.memory.backs_device_memory = true;
    device.recorder.keeps_frames = false;
    device.after_trouble = tell;
    interrupt_flag = &device.interrupt;
  };
  if (!on_device(start, "cuInit")) throw BadInput("the simulated GPU could not be started");
}

Tally take_events() {
  Tally events;
  on_device([&](runtime::Device& device) { events = device.recorder.take(); }, "PyTorch");
  return events;
}

// The C++ frames of these calls are the interpreter's, and say nothing.
std::string fault_report(ProgramFault found, const std::optional<std::string>& buffer) {
  if (buffer && found.fault.access) found.fault.access->buffer = *buffer;
  found.allocated_by = found.freed_by = std::nullopt;
  return fault_text(found);
}

std::vector<Allowance> parse_allowances(const std::string& text) {
  const Document document = Document::parse(text, ".");
  return read_allowances(Node(document));
}

using Counted = std::vector<std::pair<std::string, Index>>;  // Entries as JSON, since they travel between processes.

Counted counted_uses(const AllowList& list) {
  Counted counted;
  for (const auto& [entry, faults] : list.uses()) counted.emplace_back(allowance_json(entry).text(), faults);
  return counted;
}

std::string uses_text(const Counted& counted) {
  std::vector<AllowanceUse> uses;
  for (const auto& [entry, faults] : counted) uses.push_back({parse_allowances("[" + entry + "]").at(0), faults});
  return allowances_text(uses);
}

}  // namespace

void bind_findings(nb::module_& module) {
  nb::class_<ProgramFault>(module, "ProgramFault")
      .def_prop_ro("kind", [](const ProgramFault& found) { return std::string(name_of(found.fault.kind)); })
      .def_prop_ro("kernel", [](const ProgramFault& found) { return found.fault.kernel; })
      .def_prop_ro("source", [](const ProgramFault& found) { return found.fault.source; })
      .def_prop_ro("buffer", [](const ProgramFault& found) { return found.fault.access.value_or(Access{}).buffer; })
      .def("report", fault_report, nb::arg("buffer").none());
  nb::class_<Tally>(module, "Events")
      .def_ro("launches", &Tally::launches)
      .def_ro("faults", &Tally::faults, nb::rv_policy::copy)
      .def_ro("notes", &Tally::notes)
      .def_prop_ro("gaps", [](const Tally& events) {
        std::vector<std::string> gaps;
        for (const runtime::Gap& gap : events.gaps) gaps.push_back(gap_text(gap));
        return gaps;
      });
  nb::class_<AllowList>(module, "AllowList")
      .def_static("parse", [](const std::string& text) { return AllowList(parse_allowances(text)); })
      .def_static("load", [](const std::filesystem::path& file) { return AllowList(load_allowances(file)); })
      .def("merge", &AllowList::merge)
      .def("admit", [](AllowList& list, const ProgramFault& found) { return list.admit(found.fault); })
      .def("uses", counted_uses);
  module.def("uses_text", uses_text);
  module.def("start_device", start_device);
  module.def("forward_signals", forward_signals);
  module.def("take_events", take_events);
}

}  // namespace tile_verify::python
