#include "check_results.hpp"

#include <utility>
#include "signals.hpp"
#include "terminal.hpp"

namespace tile_verify::cli {

Exit exit_of(RunStatus status) {
  switch (status) {
    case RunStatus::Passed: return Exit::Right;
    case RunStatus::Failed: return Exit::Wrong;
    case RunStatus::Refused: return Exit::BadInput;
    case RunStatus::NoVerdict: break;
  }
  return Exit::NoVerdict;
}

void CheckResults::hold(std::function<RunReport()> run) {
  const std::scoped_lock lock(mutex_);
  held_ = std::move(run);
}

void CheckResults::add_held_failure() {
  const std::scoped_lock lock(mutex_);
  RunReport run = held_ ? std::exchange(held_, nullptr)() : RunReport{};
  if (run.failure) add(std::move(run));
}

void CheckResults::add(RunReport run) {
  const std::scoped_lock lock(mutex_);
  if (exit_) return;
  held_ = nullptr;
  if (!run.backend.empty()) print_results(run_text(run));
  report_.runs.push_back(std::move(run));
}

void CheckResults::change(const std::function<void(CheckReport&)>& edit) {
  const std::scoped_lock lock(mutex_);
  edit(report_);
}

Exit CheckResults::finish(const std::string& why) {
  const std::scoped_lock lock(mutex_);
  if (exit_) return *exit_;
  if (!why.empty()) {
    RunReport run = held_ ? std::exchange(held_, nullptr)() : RunReport{.name = "check"};
    if (!run.failure) run.no_verdict = why;
    add(std::move(run));
  }
  report_.interrupted = interrupted();
  print_results(summary_text(report_));
  return exit_.emplace(files_.write(
      exit_of(report_.status()), [&] { return junit_report(report_); }, [&] { return json_report(report_); }));
}

}  // namespace tile_verify::cli
