// What a check has found so far. Any thread may add to it, or end it.
#pragma once

#include <mutex>

#include "report/report.hpp"
#include "report_files.hpp"

namespace tile_verify::cli {

class CheckResults {
 public:
  explicit CheckResults(const CheckArguments& arguments) : files_(arguments.junit, arguments.json) {}

  // What to report of the run in progress, if the check is cut short before add().
  void hold(std::function<RunReport()> run);
  // An error while a failure shrinks does not undo the failure.
  void add_held_failure();
  // Prints it, unless it was refused or never began: that has been said as an error.
  void add(RunReport run);
  void change(const std::function<void(CheckReport&)>& edit);

  // Prints the summary and writes the reports, the first time only. `why` says what cut the check short, if anything.
  Exit finish(const std::string& why = {});

 private:
  std::recursive_mutex mutex_;
  ReportFiles files_;
  CheckReport report_;
  std::function<RunReport()> held_;
  std::optional<Exit> exit_;
};

}  // namespace tile_verify::cli
