// The report for programs. docs/ci.md lists its fields, which later versions keep.
#include <fmt/format.h>

#include "report/allowed.hpp"
#include "report/json_parts.hpp"
#include "support/escape.hpp"

namespace tile_verify {

JsonText json_string(std::string_view text) { return JsonText::string(printable_lines(text)); }

JsonText json_status(RunStatus status) {
  constexpr std::array kNames{"passed", "failed", "refused", "no verdict"};
  return json_string(kNames.at(static_cast<std::size_t>(status)));
}

JsonText string_or_null(const std::string& text) {
  return text.empty() ? JsonText::literal("null") : json_string(text);
}

JsonText json_strings(const std::vector<std::string>& strings) {
  JsonText list = JsonText::list();
  for (const std::string& text : strings) list.add(json_string(text));
  return list;
}

namespace {

JsonText json_counts(const std::map<std::string, Index>& counts) {
  JsonText list = JsonText::list();
  for (const auto& [text, cases] : counts)
    list.add(JsonText::object().add("text", json_string(text)).add("cases", cases));
  return list;
}

JsonText json_failure(const FailureReport& failure) {
  JsonText lines = JsonText::list();
  for (const ReportLine& line : failure.diagnosis.lines) {
    lines.add(JsonText::object().add("label", json_string(line.label)).add("text", json_string(line.text)));
  }
  return JsonText::object()
      .add("case", failure.case_index)
      .add("kind", json_string(failure.kind))
      .add("cause", string_or_null(failure.diagnosis.cause))
      .add("cells_drawn", failure.cells_drawn)
      .add("cells", failure.cells)
      .add("lines", lines)
      .add("file", string_or_null(failure.file))
      .add("replay", string_or_null(failure.replay));
}

JsonText json_run(const RunReport& run) {
  JsonText coverage = JsonText::object();
  for (const FeatureGroup& group : run.coverage) {
    coverage.add(
        group.name,
        JsonText::object().add("reached", json_strings(group.reached)).add("missed", json_strings(group.missed)));
  }
  return JsonText::object()
      .add("name", json_string(run.name))
      .add("backend", string_or_null(run.backend))
      .add("seed", JsonText::literal(std::to_string(run.seed)))
      .add("status", json_status(run.status()))
      .add("message", string_or_null(run.refusal.empty() ? run.no_verdict : run.refusal))
      .add("passed", run.passed)
      .add("cells", run.cells)
      .add("digest", json_string(fmt::format("{:016x}", run.digest)))
      .add("seconds", JsonText::literal(fmt::format("{:.3f}", run.seconds)))
      .add("not_run", json_counts(run.not_run))
      .add("notes", json_counts(run.notes))
      .add("allowed", allowances_json(run.allowed_by_contract.uses()))
      .add("coverage", coverage)
      .add("failure", run.failure ? json_failure(*run.failure) : JsonText::literal("null"));
}

}  // namespace

std::string json_report(const CheckReport& report) {
  JsonText runs = JsonText::list();
  for (const RunReport& run : report.runs) runs.add(json_run(run));
  JsonText unknown = JsonText::list();
  for (const UnknownTensor& tensor : report.unknown_tensors) {
    unknown.add(JsonText::object().add("name", json_string(tensor.name)).add("type", json_string(tensor.type)));
  }
  return JsonText::object()
      .add("version", 1)
      .add("status", json_status(report.status()))
      .add("interrupted", JsonText::literal(report.interrupted ? "true" : "false"))
      .add("runs", runs)
      .add("allowed", allowances_json(report.allowed.uses()))
      .add("unknown_tensors", unknown)
      .text();
}

}  // namespace tile_verify
