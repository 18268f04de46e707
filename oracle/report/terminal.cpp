// Reports as text for people.
#include <fmt/format.h>

#include <algorithm>

#include "report/allowed.hpp"
#include "report/report.hpp"
#include "support/escape.hpp"
#include "support/text.hpp"

namespace tile_verify {
namespace {

constexpr std::size_t kLabelWidth = 9;

// Lists items after a label, over as many lines as they need.
void add_list(std::vector<ReportLine>& lines, std::string label, const std::vector<std::string>& items) {
  constexpr std::size_t kWidth = 104;
  lines.push_back({std::move(label), ""});
  for (const std::string& item : items) {
    if (lines.back().text.size() + item.size() > kWidth) lines.push_back({" ", ""});
    std::string& text = lines.back().text;
    text += (text.empty() ? "" : " ") + item + (&item == &items.back() ? "" : ",");
  }
}

void add_coverage(std::vector<ReportLine>& lines, const std::vector<FeatureGroup>& coverage) {
  std::size_t reached = 0;
  std::vector<std::string> missed;
  for (const FeatureGroup& group : coverage) {
    reached += group.reached.size();
    for (const std::string& feature : group.missed) missed.push_back(group.name + " " + feature);
  }
  lines.push_back({"reached", fmt::format("{} of {} features and edges", reached, reached + missed.size())});
  for (const FeatureGroup& group : coverage) {
    if (!group.reached.empty()) add_list(lines, group.name, group.reached);
  }
  if (!missed.empty()) add_list(lines, "missed", missed);
}

std::string failure_heading(const RunReport& run) {
  const FailureReport& failure = *run.failure;
  const std::string which = run.drawn ? fmt::format("case {} of seed {}", failure.case_index, run.seed) : failure.kind;
  if (failure.cells == failure.cells_drawn)
    return fmt::format("{}, {}", which, count_text(failure.cells, failure.size_unit));
  return fmt::format("{}, shrunk from {} to {}", which, count_text(failure.cells_drawn, failure.size_unit),
                     count_text(failure.cells));
}

std::string pass_heading(const RunReport& run) {
  std::string cells = count_text(run.cells, "cell");
  if (!run.drawn) return cells;
  return fmt::format("{} of seed {}, {}, {} not run", count_text(run.passed, "case"), run.seed, cells,
                     count_text(run.cases_not_run()));
}

std::string heading(const RunReport& run) {
  const auto line = [&](std::string_view word, const std::string& rest) {
    return printable(fmt::format("{}  {}   {}{}", word, run.name, rest,
                                 run.backend.empty() ? "" : "   [" + run.backend + "]")) +
           '\n';
  };
  switch (run.status()) {
    case RunStatus::Passed: return line("PASS", pass_heading(run));
    case RunStatus::Failed: return line("FAIL", failure_heading(run));
    case RunStatus::Refused: return line("REFUSED", "bad input");
    case RunStatus::NoVerdict: break;
  }
  return line("NO VERDICT", run.no_verdict);
}

}  // namespace

std::string lines_text(const std::vector<ReportLine>& lines) {
  std::string text;
  for (const ReportLine& line : lines) {
    text += "  " +
            printable(line.label.empty() ? line.text : fmt::format("{:<{}} {}", line.label, kLabelWidth, line.text)) +
            '\n';
  }
  return text;
}

std::string run_text(const RunReport& run) {
  std::vector<ReportLine> lines;
  if (run.failure) lines = run.failure->diagnosis.lines;
  const auto counted = [&](const std::string& text, Index cases) {
    return run.drawn ? text + " (" + count_text(cases, "case") + ")" : text;
  };
  for (const auto& [reason, cases] : run.not_run) lines.push_back({"not run", counted(reason, cases)});
  for (const auto& [note, cases] : run.notes) lines.push_back({"note", counted(note, cases)});
  if (run.failure && !run.failure->replay.empty()) lines.push_back({"replay", run.failure->replay});
  if (run.status() == RunStatus::Passed && !run.coverage.empty()) add_coverage(lines, run.coverage);
  if (run.status() == RunStatus::Passed && run.drawn) lines.push_back({"digest", fmt::format("{:016x}", run.digest)});
  return heading(run) + lines_text(lines) + allowances_text(run.allowed_by_contract.uses());
}

std::string summary_text(const CheckReport& report) {
  std::string text = allowances_text(report.allowed.uses());
  for (const UnknownTensor& tensor : report.unknown_tensors) {
    text += printable(fmt::format("SKIP  {}   type {} is not known", tensor.name, tensor.type)) + '\n';
  }
  if (report.runs.size() != 1 || !report.unknown_tensors.empty()) {
    const auto count = [&](RunStatus status) { return std::ranges::count(report.runs, status, &RunReport::status); };
    text += fmt::format("{} passed, {} failed", count(RunStatus::Passed), count(RunStatus::Failed));
    if (count(RunStatus::Refused) > 0) text += fmt::format(", {} refused", count(RunStatus::Refused));
    if (count(RunStatus::NoVerdict) > 0) text += fmt::format(", {} without a verdict", count(RunStatus::NoVerdict));
    if (!report.unknown_tensors.empty()) text += fmt::format(", {} skipped", report.unknown_tensors.size());
    text += report.runs.empty() ? ": there was no case to check\n" : "\n";
  }
  return report.interrupted ? text + "interrupted: this is not a pass\n" : text;
}

}  // namespace tile_verify
