// The reports for programs. docs/run.md lists the JSON's fields, which later versions keep.
#include <fmt/format.h>

#include "program_lines.hpp"
#include "report/allowed.hpp"
#include "report/json_parts.hpp"
#include "report/junit_parts.hpp"
#include "support/escape.hpp"

namespace tile_verify {
namespace {

JsonText json_of(const runtime::HostCall& call) {
  return JsonText::object().add("name", json_string(call.name)).add("frames", json_strings(call.frames));
}

JsonText json_of(const Access& access) {
  return JsonText::object()
      .add("buffer", string_or_null(access.buffer))
      .add("offset", access.offset)
      .add("bytes", access.bytes)
      .add("buffer_size", access.buffer_size);
}

JsonText json_of(const ThreadId& id) {
  const auto list = [](const auto& xyz) { return JsonText::list({xyz[0], xyz[1], xyz[2]}); };
  return JsonText::object().add("block", list(id.block)).add("thread", list(id.thread));
}

template <class T>
JsonText json_of(const std::optional<T>& value) {
  return value ? json_of(*value) : JsonText::literal("null");
}

JsonText json_of(const runtime::ProgramFault& found) {
  const Fault& fault = found.fault;
  return JsonText::object()
      .add("kind", json_string(name_of(fault.kind)))
      .add("kernel", json_string(fault.kernel))
      .add("source", string_or_null(fault.source))
      .add("count", fault.count)
      .add("thread", json_of(fault.thread))
      .add("access", json_of(fault.access))
      .add("detail", string_or_null(fault.detail))
      .add("call", json_of(found.call))
      .add("rival", json_of(found.rival))
      .add("allocated_by", json_of(found.allocated_by))
      .add("freed_by", json_of(found.freed_by));
}

JsonText json_of(const runtime::Gap& gap) {
  return JsonText::object().add("reason", json_string(gap.reason)).add("call", json_of(gap.call));
}

template <class T>
JsonText json_of(const std::vector<T>& values) {
  JsonText list = JsonText::list();
  for (const T& value : values) list.add(json_of(value));
  return list;
}

}  // namespace

std::string program_json(const ProgramReport& report) {
  const runtime::Tally& events = report.events;
  JsonText kernels = JsonText::list();
  for (const auto& [name, launches] : events.launches) {
    kernels.add(JsonText::object().add("name", json_string(name)).add("launches", launches));
  }
  const bool exited = report.ending.signal == 0;
  return JsonText::object()
      .add("version", 1)
      .add("status", json_status(report.status()))
      .add("message", string_or_null(report.reason()))
      .add("interrupted", JsonText::literal(report.interrupted ? "true" : "false"))
      .add("command", json_strings(report.words))
      .add("gpu", json_string(report.gpu))
      .add("exit_code", exited ? JsonText(report.ending.exit_code) : JsonText::literal("null"))
      .add("signal", exited ? JsonText::literal("null") : JsonText(report.ending.signal))
      .add("seconds", JsonText::literal(fmt::format("{:.3f}", report.seconds)))
      .add("launches", events.launch_count())
      .add("kernels", kernels)
      .add("faults", json_of(events.faults))
      .add("not_run", json_of(events.gaps))
      .add("allowed", allowances_json(report.allowances))
      .add("notes", json_strings({events.notes.begin(), events.notes.end()}))
      .text();
}

// A test case for each fault and each gap, and one for the program.
std::string program_junit(const ProgramReport& report) {
  const runtime::Tally& events = report.events;
  std::string cases;
  for (const runtime::ProgramFault& found : events.faults) {
    const std::string title =
        fault_title(found.fault) + (found.fault.source.empty() ? "" : " at " + found.fault.source);
    cases += junit_case(title, "run", 0, junit_element("failure", name_of(found.fault.kind), fault_text(found)));
  }
  for (const runtime::Gap& gap : events.gaps) {
    cases += junit_case(gap.reason, "run", 0, junit_element("error", "not run", gap_text(gap)));
  }
  const RunStatus status = report.status();
  const std::string summary = program_summary(report);
  cases += junit_case(report.words.at(0), "run", report.seconds,
                      status == RunStatus::Passed
                          ? "<system-out>" + xml_text(program_text(report)) + "</system-out>"
                          : junit_element(status == RunStatus::Failed ? "failure" : "error", report.reason(), summary));
  return junit_document({.tests = std::ssize(events.faults) + std::ssize(events.gaps) + 1,
                         .failures = std::ssize(events.faults) + (status == RunStatus::Failed ? 1 : 0),
                         .errors = std::ssize(events.gaps) + (status == RunStatus::NoVerdict ? 1 : 0)},
                        cases);
}

}  // namespace tile_verify
