#include <fmt/format.h>
#include <algorithm>
#include <set>
#include <tile_verify/refusal.hpp>

#include "backends.hpp"
#include "campaign/backend_runner.hpp"
#include "campaign/saved_failure.hpp"
#include "check_results.hpp"
#include "commands.hpp"
#include "files/model_file.hpp"
#include "jobs.hpp"
#include "signals.hpp"
#include "support/escape.hpp"
#include "support/filesystem.hpp"
#include "terminal.hpp"

namespace tile_verify::cli {
namespace {

constexpr Index kGeneratedCases = 10000;
constexpr Index kCasesFromAFile = 1000;

class Checker {
 public:
  Checker(const CheckArguments& arguments, CheckResults& results) : arguments_(arguments), results_(results) {
    if (!arguments.allow.empty()) allow_ = load_allowances(arguments.allow);
    if (!arguments.write_allow.empty()) recorder_.emplace(arguments.write_allow);
    results_.change([&](CheckReport& report) { report.allowed = AllowList(allow_); });
  }

  void run() {
    guarded("check", [&] { backends_.emplace(arguments_.backend); });
    if (backends_ && arguments_.files.empty()) run_job(generated_job(arguments_.bulk));
    for (const std::string& file : arguments_.files) {
      if (backends_ && !interrupted()) guarded(file, [&] { check_argument(file); });
    }
    if (!recorder_) return;
    results_.change([&](CheckReport& report) { recorder_->keep(report.allowed.uses()); });
    guarded(arguments_.write_allow, [&] { print_results(printable(recorder_->commit()) + '\n'); });
  }

 private:
  // What goes wrong with one file is reported, and the others are still checked.
  void guarded(const std::string& name, const std::function<void()>& work) {
    RunReport run{.name = name, .seed = arguments_.seed};
    try {
      work();
      return;
    } catch (const BadInput& error) {
      // Ctrl-C reaches a running compiler too, which is no fault of the file.
      (interrupted() ? run.no_verdict : run.refusal) = error.what();
      print_error(error);
    } catch (const std::bad_alloc& error) {
      run.no_verdict = memory_complaint(error);
      print_error(std::runtime_error(name + ": " + run.no_verdict));
    } catch (const std::exception& error) {
      run.no_verdict = error.what();
      print_error(error);
    }
    results_.add_held_failure();
    results_.add(std::move(run));
  }

  // A glob names every part of a model, and each of them stands for all.
  void check_argument(const std::string& file) {
    if (!is_model_file(file)) return check_file(file);
    for (const std::filesystem::path& part : model_parts(file)) {
      if (interrupted() || !parts_seen_.insert(resolved_path(part)).second) continue;
      guarded(part, [&] { check_file(part); });
    }
  }

  void check_file(const std::string& file) {
    std::vector<UnknownTensor> unknown;
    const std::vector<Job> jobs = jobs_of(file, unknown);
    results_.change(
        [&](CheckReport& report) { std::ranges::move(unknown, std::back_inserter(report.unknown_tensors)); });
    for (const Job& job : jobs) run_job(job);
  }

  CampaignOptions options_for(const Job& job) {
    CampaignOptions options{.seed = arguments_.seed,
                            .cases = arguments_.cases,
                            .shard = arguments_.shard,
                            .threads = arguments_.threads,
                            .coverage = job.file.empty(),
                            .allow = allow_,
                            .interrupted = interrupted};
    if (recorder_) options.record_fault = [this](const Fault& fault) { recorder_->record(fault); };
    if (arguments_.seconds) options.time = std::chrono::duration<double>(*arguments_.seconds);
    if (!options.cases && !options.time) options.cases = job.file.empty() ? kGeneratedCases : kCasesFromAFile;
    // Each job starts one shard later, or shard 0 would get every plain case file.
    Shard& shard = options.shard;
    shard.index = (shard.index + shard.count - jobs_seen_ % shard.count) % shard.count;
    return options;
  }

  void run_job(const Job& job) {
    guarded(job.name, [&] {
      for (const Backend* backend : backends_->chosen(job.subject->kernel_kind() == KernelKind::Own)) {
        if (!interrupted()) run_on(job, *backend);
      }
    });
    ++jobs_seen_;
  }

  void run_on(const Job& job, const Backend& backend) {
    CampaignOptions options = options_for(job);
    if (planned_trials(*job.subject, options) == 0) return;
    const FailureDestination destination{.checked_file = job.file, .folder = arguments_.out, .stem = job.stem};
    RunReport begun{
        .name = job.name, .backend = std::string(backend.name()), .seed = options.seed, .drawn = !job.subject->count()};
    results_.hold([begun] { return begun; });
    EarlyCopy early_copy;
    options.before_shrinking = [&](const FailureReport& drawn) {
      RunReport failed = begun;
      failed.failure = drawn;
      failed.failure->diagnosis.lines.push_back({"", drawn.kind + "; it was not shrunk or explained"});
      const std::string file = early_copy.save(drawn, destination);
      results_.hold([=, this] { return with_failure_saved(failed, destination, early_copy); });
      if (!drawn.save) return;
      std::fputs((printable(fmt::format("{}: {}{}; shrinking", job.name, drawn.kind,
                                        file.empty() ? "" : ", saved for now as " + file)) +
                  '\n')
                     .c_str(),
                 stderr);
    };
    RunReport run = [&] {
      ProgressLine progress(job.name);
      options.progress = [&](Index done, std::optional<Index> total) { progress.show(done, total); };
      return run_campaign(*job.subject, BackendRunner(backend), options);
    }();
    run.name = job.name;
    if (!job.file.empty() && run.cases_not_run() > 0 && run.no_verdict.empty())
      run.no_verdict = "not every case was run";
    // In one step, so that a signal finds the run either held or added.
    results_.change([&](CheckReport& report) {
      report.allowed.merge(run.allowed_by_caller);
      results_.hold(nullptr);
      results_.add(with_failure_saved(std::move(run), destination, early_copy));
    });
  }

  RunReport with_failure_saved(RunReport run, const FailureDestination& destination, EarlyCopy early_copy) {
    if (!run.failure) return run;
    guarded(arguments_.out, [&] {
      save_failure(run, destination);
      early_copy.remove();
    });
    if (!run.failure->replay.empty() && !arguments_.allow.empty())
      run.failure->replay += " --allow=" + shell_word(arguments_.allow);
    return run;
  }

  const CheckArguments& arguments_;
  CheckResults& results_;
  std::vector<Allowance> allow_;
  std::optional<AllowRecorder> recorder_;
  std::optional<Backends> backends_;
  Index jobs_seen_ = 0;
  std::set<std::filesystem::path> parts_seen_;
};

}  // namespace

Exit check(const CheckArguments& arguments) {
  for (const std::string& file : arguments.files) {
    refuse_to_overwrite(file, arguments.junit);
    refuse_to_overwrite(file, arguments.json);
  }
  for (const std::string& report : {arguments.junit, arguments.json}) {
    refuse_to_overwrite(arguments.allow, report);
    refuse_to_overwrite(arguments.write_allow, report);
  }
  CheckResults results(arguments);
  Checker checker(arguments, results);
  const OrderlyEnd orderly_end([&](const std::string& why) { return results.finish(why); });
  checker.run();
  return results.finish();
}

}  // namespace tile_verify::cli
