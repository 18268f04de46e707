// The verdict, and the report for people.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "diagnose/facts.hpp"
#include "diagnose/words.hpp"
#include "program_lines.hpp"
#include "report/allowed.hpp"
#include "support/escape.hpp"
#include "support/text.hpp"

namespace tile_verify {
namespace {

// One frame a line, innermost first.
void add_call(std::vector<ReportLine>& lines, std::string label, const runtime::HostCall& call, bool with_name) {
  std::string first = with_name ? "by " + call.name + (call.frames.empty() ? "" : ", ") : "";
  if (!call.frames.empty()) first += "in " + call.frames.front();
  if (first.empty()) return;
  lines.push_back({std::move(label), first});
  for (std::size_t i = 1; i < call.frames.size(); ++i) lines.push_back({" ", "from " + call.frames[i]});
}

std::string ending_text(const Ending& ending) {
  if (ending.signal == 0) return fmt::format("the program exited with {}", ending.exit_code);
  return fmt::format("the program was killed by signal {} ({})", ending.signal, strsignal(ending.signal));
}

// Without -lineinfo, one line of source is many of PTX, so a kernel's faults of one kind are shown by their first.
std::string faults_text(std::span<const runtime::ProgramFault> faults) {
  std::string text;
  for (const runtime::ProgramFault& found : faults) {
    const auto is_alike = [&](const runtime::ProgramFault& other) {
      return other.fault.kind == found.fault.kind && other.fault.kernel == found.fault.kernel &&
             other.fault.source.starts_with("PTX:") && found.fault.source.starts_with("PTX:");
    };
    const Index alike = std::ranges::count_if(faults, is_alike);
    if (alike > 0 && &*std::ranges::find_if(faults, is_alike) != &found) continue;
    text += fault_text(found);
    if (alike > 1)
      text += lines_text(
          {{"also", "at " + count_text(alike - 1, "more line") + " of PTX; -lineinfo would name the source's"}});
  }
  return text;
}

// Notes that say the same before their colon, each of another line, are shown by their first.
std::string notes_text(const std::set<std::string>& notes) {
  std::map<std::string, std::vector<std::string>> alike;
  for (const std::string& note : notes) alike[note.substr(0, note.find(": "))].push_back(note);
  std::string text;
  for (const auto& [start, group] : alike) {
    const std::string more = group.size() > 1 ? fmt::format(" (and {} more)", group.size() - 1) : "";
    text += "NOTE  " + printable(group.front()) + more + '\n';
  }
  return text;
}

std::pair<RunStatus, std::string> verdict_on(const ProgramReport& report) {
  const runtime::Tally& events = report.events;
  const std::string ending =
      report.ending.succeeded() || report.interrupted ? "" : ", and " + ending_text(report.ending);
  const std::string during = events.unfinished > 0 ? " during " + events.last_kernel : "";
  if (!events.faults.empty()) return {RunStatus::Failed, count_text(std::ssize(events.faults), "fault") + ending};
  if (!events.gaps.empty()) return {RunStatus::NoVerdict, "not all of it could be run" + ending};
  if (report.interrupted) return {RunStatus::NoVerdict, "interrupted" + during};
  if (!report.ending.succeeded()) return {RunStatus::Failed, ending_text(report.ending) + during};
  if (events.unfinished > 0) return {RunStatus::NoVerdict, "a process ended, or was left running, during a launch"};
  if (events.launches.empty()) return {RunStatus::NoVerdict, "no kernel was launched"};
  return {RunStatus::Passed, ""};
}

}  // namespace

RunStatus ProgramReport::status() const { return verdict_on(*this).first; }
std::string ProgramReport::reason() const { return verdict_on(*this).second; }

std::string fault_title(const Fault& fault) { return fmt::format("{} in {}", name_of(fault.kind), fault.kernel); }

std::string fault_text(const runtime::ProgramFault& found) {
  const Fault& fault = found.fault;
  std::vector<ReportLine> lines;
  if (const std::string actor = diagnosis::actor_text(fault); !actor.empty()) lines.push_back({"at", actor});
  if (fault.access) lines.push_back({"access", diagnosis::access_text(*fault.access)});
  if (!fault.detail.empty()) lines.push_back({"detail", fault.detail});
  if (found.address) std::ranges::move(diagnosis::address_lines(*found.address), std::back_inserter(lines));
  add_call(lines, fault.thread || fault.kind == FaultKind::RefusedLaunch ? "launched" : "called", found.call, false);
  if (found.rival) add_call(lines, "raced", *found.rival, true);
  if (found.allocated_by) add_call(lines, "allocated", *found.allocated_by, true);
  if (found.freed_by) add_call(lines, "freed", *found.freed_by, true);
  const std::string times = fault.count > 1 ? "   " + count_text(fault.count, "time") : "";
  return "FAULT  " + printable(fault_title(fault)) + times + '\n' + lines_text(lines);
}

std::string gap_text(const runtime::Gap& gap) {
  std::vector<ReportLine> lines;
  add_call(lines, "called", gap.call, false);
  return "NOT RUN  " + printable_lines(gap.reason) + '\n' + lines_text(lines);
}

std::string program_summary(const ProgramReport& report) {
  const auto [status, reason] = verdict_on(report);
  const Index launches = report.events.launch_count();
  return printable(fmt::format(
             "{}  {}   {}{} {} of {}{}   [{}]",
             status == RunStatus::Passed   ? "PASS"
             : status == RunStatus::Failed ? "FAIL"
                                           : "NO VERDICT",
             report.words.at(0), reason.empty() ? "" : reason + "; ", count_text(launches),
             launches == 1 ? "launch" : "launches", count_text(std::ssize(report.events.launches), "kernel"),
             report.interrupted && status == RunStatus::Failed ? ", then interrupted" : "", report.gpu)) +
         '\n';
}

std::string program_text(const ProgramReport& report) {
  std::string text = faults_text(report.events.faults);
  for (const runtime::Gap& gap : report.events.gaps) text += gap_text(gap);
  text += allowances_text(report.allowances);
  return text + notes_text(report.events.notes) + program_summary(report);
}

}  // namespace tile_verify
