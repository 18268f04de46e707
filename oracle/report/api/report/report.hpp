// What a check found, as plain data for the terminal, JSON and JUnit.
#pragma once

#include <tile_verify/diagnosis.hpp>
#include <tile_verify/verdict.hpp>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "allow/allow_list.hpp"

namespace tile_verify {

struct FailureReport {
  Index case_index = 0;
  Index cells_drawn = 0;
  Index cells = 0;  // After shrinking.
  std::string kind;
  Diagnosis diagnosis;
  std::optional<Case> failing;
  // Writes the failing case as a file that replays. Empty where the checked file is already that case.
  std::function<void(const std::filesystem::path&)> save;
  std::string file;    // That replays it, once saved.
  std::string replay;  // A shell command.
  std::string_view size_unit = "cell";
};

struct FeatureGroup {
  std::string name;
  std::vector<std::string> reached;
  std::vector<std::string> missed;
};

enum class RunStatus : std::uint8_t { Passed, Failed, Refused, NoVerdict };

inline constexpr std::string_view kNoCellJudged = "no cell was judged: each is masked and untouched, or excused";

// One source of cases on one backend.
struct RunReport {
  std::string name;
  std::string backend;
  std::uint64_t seed = 0;
  bool drawn = false;  // Its cases depend on the seed.
  Index passed = 0;
  Index cells = 0;                       // That were judged, in the cases that passed.
  std::uint64_t digest = 0;              // Of their outputs and traces. Those of shards add up, modulo 2^64.
  std::map<std::string, Index> not_run;  // Cases, by reason.
  std::map<std::string, Index> notes;    // Cases, by what qualifies their verdict.
  std::vector<FeatureGroup> coverage;
  std::optional<FailureReport> failure;  // The first; a run stops there.
  std::string refusal;                   // The message, for bad input.
  std::string no_verdict;                // Why the run is no pass, though nothing failed.
  double seconds = 0;
  AllowList allowed_by_contract;
  AllowList allowed_by_caller;  // Only the entries that a fault was held to.

  RunStatus status() const;
  Index cases_not_run() const;
};

struct UnknownTensor {
  std::string name;  // With its file's.
  std::string type;
};

struct CheckReport {
  std::vector<RunReport> runs;
  std::vector<UnknownTensor> unknown_tensors;
  bool interrupted = false;
  AllowList allowed;  // What the caller allows, over all the runs.

  // A wrong kernel outranks bad input, which outranks a missing verdict.
  RunStatus status() const;
};

Verdict verdict_of(const RunReport& run);

// Text for a terminal, in whole lines. It holds no time, so that it is the same on every run.
std::string lines_text(const std::vector<ReportLine>& lines);
std::string run_text(const RunReport& run);
std::string summary_text(const CheckReport& report);

std::string json_report(const CheckReport& report);
std::string junit_report(const CheckReport& report);

}  // namespace tile_verify
