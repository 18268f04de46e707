#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include "backends.hpp"
#include "campaign/backend_runner.hpp"
#include "campaign/saved_failure.hpp"
#include "commands.hpp"
#include "jobs.hpp"
#include "support/atomic_file.hpp"
#include "support/escape.hpp"
#include "terminal.hpp"

namespace tile_verify::cli {
namespace {

constexpr Index kGeneratedCases = 10000;
constexpr Index kCasesFromAFile = 1000;

class Checker {
 public:
  explicit Checker(const CheckArguments& arguments) : arguments_(arguments) {
    if (!arguments.allow.empty()) allow_ = load_allowances(arguments.allow);
    if (!arguments.write_allow.empty()) recorder_.emplace(arguments.write_allow);
    report_.allowed = AllowList(allow_);
  }

  CheckReport run() {
    guarded("check", [&] { backends_.emplace(arguments_.backend); });
    if (backends_ && arguments_.files.empty()) run_job(generated_job());
    for (const std::string& file : arguments_.files) {
      std::vector<Job> jobs;
      if (backends_ && !interrupted()) guarded(file, [&] { jobs = jobs_of(file, report_.unknown_tensors); });
      for (const Job& job : jobs) run_job(job);
    }
    report_.interrupted = interrupted();
    if (recorder_) {
      recorder_->keep(report_.allowed.uses());
      fmt::print("{}\n", printable(recorder_->commit()));
    }
    return report_;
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
    } catch (const std::bad_alloc&) {
      run.no_verdict = "there is not enough memory for this case";
      print_error(std::runtime_error(name + ": " + run.no_verdict));
    } catch (const std::exception& error) {
      run.no_verdict = error.what();
      print_error(error);
    }
    report_.runs.push_back(std::move(run));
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
    EarlyCopy early_copy;
    options.before_shrinking = [&](const FailureReport& drawn) {
      const std::string file = early_copy.save(drawn, destination);
      fmt::print(stderr, "{}\n",
                 printable(fmt::format("{}: {}{}; shrinking", job.name, drawn.kind,
                                       file.empty() ? "" : ", saved for now as " + file)));
    };
    RunReport run = [&] {
      ProgressLine progress(job.name);
      options.progress = [&](Index done, std::optional<Index> total) { progress.show(done, total); };
      return run_campaign(*job.subject, BackendRunner(backend), options);
    }();
    run.name = job.name;
    if (!job.file.empty() && run.cases_not_run() > 0 && run.no_verdict.empty())
      run.no_verdict = "not every case was run";
    if (run.failure) guarded(arguments_.out, [&] { save_failure(run, destination); });
    early_copy.remove();
    if (run.failure && !run.failure->replay.empty() && !arguments_.allow.empty())
      run.failure->replay += " --allow=" + shell_word(arguments_.allow);
    report_.allowed.merge(run.allowed_by_caller);
    fmt::print("{}", run_text(run));
    std::fflush(stdout);
    report_.runs.push_back(std::move(run));
  }

  const CheckArguments& arguments_;
  std::vector<Allowance> allow_;
  std::optional<AllowRecorder> recorder_;
  std::optional<Backends> backends_;
  Index jobs_seen_ = 0;
  CheckReport report_;
};

}  // namespace

Exit exit_of(RunStatus status) {
  switch (status) {
    case RunStatus::Passed: return Exit::Right;
    case RunStatus::Failed: return Exit::Wrong;
    case RunStatus::Refused: return Exit::BadInput;
    case RunStatus::NoVerdict: break;
  }
  return Exit::NoVerdict;
}

Exit check(const CheckArguments& arguments) {
  catch_interrupts();
  for (const std::string& file : arguments.files) {
    refuse_to_overwrite(file, arguments.junit);
    refuse_to_overwrite(file, arguments.json);
  }
  for (const std::string& report : {arguments.junit, arguments.json}) {
    refuse_to_overwrite(arguments.allow, report);
    refuse_to_overwrite(arguments.write_allow, report);
  }
  if (!arguments.json.empty() && std::filesystem::path(arguments.json).lexically_normal() ==
                                     std::filesystem::path(arguments.junit).lexically_normal())
    throw BadInput(fmt::format("--json and --junit both name {}", arguments.json));
  // Opened first, so that a path that cannot be written is refused before a long run and not after it.
  std::optional<AtomicFile> junit;
  std::optional<AtomicFile> json;
  if (!arguments.junit.empty()) junit.emplace(arguments.junit);
  if (!arguments.json.empty()) json.emplace(arguments.json);

  const CheckReport report = Checker(arguments).run();
  fmt::print("{}", summary_text(report));
  std::fflush(stdout);
  if (junit) {
    junit->append(junit_report(report));
    junit->commit();
  }
  if (json) {
    json->append(json_report(report));
    json->commit();
  }
  return exit_of(report.status());
}

}  // namespace tile_verify::cli
