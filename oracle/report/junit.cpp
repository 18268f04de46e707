// The report for CI dashboards: one test case for each run. A run without a verdict is an error, never a pass.
#include <fmt/format.h>

#include <algorithm>

#include "report/junit_parts.hpp"
#include "report/report.hpp"
#include "support/escape.hpp"

namespace tile_verify {

std::string junit_element(std::string_view tag, std::string_view message, std::string_view body) {
  return fmt::format("<{0} message=\"{1}\">{2}</{0}>", tag, xml_text(printable(message)), xml_text(body));
}

std::string junit_case(std::string_view name, std::string_view backend, double seconds, std::string_view contents) {
  return fmt::format("    <testcase classname=\"tile-verify{}{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
                     backend.empty() ? "" : ".", xml_text(backend), xml_text(printable(name)), seconds, contents);
}

std::string junit_document(const JunitCounts& counts, std::string_view cases) {
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"tile-verify\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3f}\">\n"
      "{}  </testsuite>\n</testsuites>\n",
      counts.tests, counts.failures, counts.errors, counts.skipped, counts.seconds, cases);
}

namespace {

std::string junit_outcome(const RunReport& run) {
  switch (run.status()) {
    case RunStatus::Failed: return junit_element("failure", run.failure->kind, run_text(run));
    case RunStatus::Refused: return junit_element("error", "bad input", run.refusal);
    case RunStatus::NoVerdict: return junit_element("error", run.no_verdict, run_text(run));
    case RunStatus::Passed: break;
  }
  return "<system-out>" + xml_text(run_text(run)) + "</system-out>";
}

}  // namespace

std::string junit_report(const CheckReport& report) {
  const auto count = [&](RunStatus status) { return std::ranges::count(report.runs, status, &RunReport::status); };
  auto tests = std::ssize(report.runs) + std::ssize(report.unknown_tensors);
  auto errors = count(RunStatus::Refused) + count(RunStatus::NoVerdict);
  std::string cases;
  double seconds = 0;
  for (const RunReport& run : report.runs) {
    cases += junit_case(run.name, run.backend, run.seconds, junit_outcome(run));
    seconds += run.seconds;
  }
  for (const UnknownTensor& tensor : report.unknown_tensors) {
    cases += junit_case(tensor.name, "", 0, junit_element("skipped", "type " + tensor.type + " is not known", ""));
  }
  if (report.status() == RunStatus::NoVerdict && errors == 0) {
    cases += junit_case("check", "", 0,
                        junit_element("error", report.interrupted ? "interrupted" : "there was no case to check", ""));
    ++tests;
    ++errors;
  }
  return junit_document({tests, count(RunStatus::Failed), errors, std::ssize(report.unknown_tensors), seconds}, cases);
}

}  // namespace tile_verify
